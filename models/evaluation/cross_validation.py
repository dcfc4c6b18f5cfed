"""Separates a baseline's training meetings from its test meetings."""

from collections.abc import Callable, Iterator, Sequence

FOLD_COUNT = 5


def generate_test_splits[Item, Model](
    items: Sequence[Item], pretrained: Model | None, train: Callable[[Sequence[Item]], Model | None]
) -> Iterator[tuple[Model, Sequence[Item]]]:
    """Yield (model, test items): `pretrained` with all `items`, or else one pair for each fold.

    Folds are contiguous, to keep a meeting series together. A fold is skipped if `train` returns
    None.
    """
    if pretrained is not None:
        if items:
            yield pretrained, items
        return
    fold_count = min(FOLD_COUNT, len(items))
    for fold in range(fold_count):
        start, stop = (len(items) * edge // fold_count for edge in (fold, fold + 1))
        if (model := train([*items[:start], *items[stop:]])) is not None:
            yield model, items[start:stop]
