"""Zechner and Lavie's question detector (section 5): a decision tree on a speech act's edges."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .pos_tagger import TagTable, tag_words

EDGE_LENGTH = 5
LEAF = -1

type Bigram = tuple[str, str, str]
"""The edge ("beginning" or "end") and two consecutive tags."""


class TreeNode(NamedTuple):
    """`left` is the next node's index if `feature` is at most `threshold`, or LEAF in a leaf."""

    feature: str
    threshold: float
    left: int
    right: int
    is_question: bool


class QuestionTree(NamedTuple):
    tag_table: TagTable
    nodes: list[TreeNode]

    def is_question(self, words: Sequence[str]) -> bool:
        features = extract_features(words, tag_words(self.tag_table, words))
        node = self.nodes[0]
        while node.left != LEAF:
            is_left = features.get(node.feature, 0) <= node.threshold
            node = self.nodes[node.left if is_left else node.right]
        return node.is_question


def extract_features(words: Sequence[str], tags: Sequence[str]) -> dict[str, float]:
    """Return every candidate feature. Training keeps only the trigger words and best bigrams."""
    features = {"length": float(len(words))}
    for index, (word, tag) in enumerate(zip(get_edges(words), get_edges(tags), strict=True)):
        features[f"tag {index} {tag}"] = features[format_word_feature(index, word)] = 1
    return features | {" ".join(bigram): 1 for bigram in extract_edge_bigrams(tags)}


def format_word_feature(index: int, word: str) -> str:
    return f"word {index} {word}"


def extract_edge_bigrams(tags: Sequence[str]) -> Iterator[Bigram]:
    edges = {"beginning": ("START", *tags[:EDGE_LENGTH]), "end": (*tags[-EDGE_LENGTH:], "END")}
    for edge, edge_tags in edges.items():
        for first, second in pairwise(edge_tags):
            yield edge, first, second


def get_edges(tokens: Sequence[str]) -> list[str]:
    """Return the first and the last EDGE_LENGTH tokens, padded with empty strings."""
    padding = [""] * (EDGE_LENGTH - len(tokens))
    return [*tokens[:EDGE_LENGTH], *padding, *padding, *tokens[-EDGE_LENGTH:]]
