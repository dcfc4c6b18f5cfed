"""Trains Zechner and Lavie's question trees.

The paper uses C4.5 and Brill's tagger. This uses scikit-learn's pruned entropy tree, and an n-gram
tagger trained on the speech acts that have part-of-speech tags.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from random import Random

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.tree import DecisionTreeClassifier

from .pos_tagger import create_lexical_tagger, tag_words, train_tagger
from .question_tree import (
    EDGE_LENGTH,
    LEAF,
    Bigram,
    QuestionTree,
    TreeNode,
    extract_edge_bigrams,
    extract_features,
    format_word_feature,
    get_edges,
)
from .speech_acts import SpeechAct

TRIGGER_WORD_COUNT = 100
BIGRAM_COUNT = 100
# The sizes of the paper's two training sets (Table 3).
UNBALANCED_ACT_COUNT = 19_700
BALANCED_QUESTION_COUNT = 9_179
# A leaf with less information gain is pruned. Scaled down for a set smaller than the paper's.
MIN_LEAF_BITS = 8


def select_discriminative_bigrams(
    acts: Sequence[tuple[Sequence[str], bool]], count: int = BIGRAM_COUNT
) -> list[Bigram]:
    """Apply the paper's ranking to `acts`, a balanced set of (tags, is_question) pairs."""
    class_counts: dict[bool, Counter[Bigram]] = {True: Counter(), False: Counter()}
    for tags, is_question in acts:
        class_counts[is_question].update(extract_edge_bigrams(tags))

    def score_bigram(bigram: Bigram) -> float:
        lower, higher = sorted(counts[bigram] + 1 for counts in class_counts.values())
        return higher / lower * (higher + lower)

    bigrams = class_counts[True] + class_counts[False]
    return sorted(bigrams, key=lambda bigram: (-score_bigram(bigram), bigram))[:count]


def sample_balanced_set(acts: Sequence[SpeechAct], random: Random) -> list[SpeechAct]:
    classes = [[act for act in acts if act.is_question == label] for label in (True, False)]
    class_size = min(BALANCED_QUESTION_COUNT, *map(len, classes))
    return [act for class_acts in classes for act in random.sample(class_acts, class_size)]


class QuestionTrees:
    """The paper's two trees, which share their features. Each is fitted on first use."""

    def __init__(self, acts: Sequence[SpeechAct]) -> None:
        random = Random(0)
        self._unbalanced_acts = random.sample(acts, min(len(acts), UNBALANCED_ACT_COUNT))
        self._balanced_acts = balanced = sample_balanced_set(acts, random)
        edge_words = Counter(word for act in balanced for word in get_edges(act.words) if word)
        trigger_words = [word for word, _ in edge_words.most_common(TRIGGER_WORD_COUNT)]
        if with_tags := [act for act in acts if act.pos_tags]:
            sample = random.sample(with_tags, min(len(with_tags), UNBALANCED_ACT_COUNT))
            self._tag_table = train_tagger((act.words, act.pos_tags) for act in sample)
        else:
            self._tag_table = create_lexical_tagger(trigger_words)
        tagged_acts = [(tag_words(self._tag_table, act.words), act.is_question) for act in balanced]
        self._selected_features = {
            *map(" ".join, select_discriminative_bigrams(tagged_acts)),
            *(format_word_feature(i, w) for i in range(2 * EDGE_LENGTH) for w in trigger_words),
        }

    @cached_property
    def unbalanced(self) -> QuestionTree:
        return self._fit_tree(self._unbalanced_acts)

    @cached_property
    def balanced(self) -> QuestionTree:
        return self._fit_tree(self._balanced_acts)

    def predict_questions(self, utterances: Sequence[Sequence[str]]) -> dict[str, list[bool]]:
        """Return each tree's prediction for each of `utterances`, by tree name."""
        trees = {"unbalanced": self.unbalanced, "balanced": self.balanced}
        return {name: list(map(tree.is_question, utterances)) for name, tree in trees.items()}

    def _fit_tree(self, acts: Sequence[SpeechAct]) -> QuestionTree:
        vectorizer = DictVectorizer(dtype=np.float32)
        rows = vectorizer.fit_transform(self._select_features(act.words) for act in acts)
        # scikit-learn's trees reject the 64-bit sparse indices that DictVectorizer can return.
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        min_bits = MIN_LEAF_BITS * math.sqrt(len(acts) / UNBALANCED_ACT_COUNT)
        model = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=2, ccp_alpha=min_bits / len(acts), random_state=0
        )
        tree = model.fit(rows, [act.is_question for act in acts]).tree_
        nodes = [
            TreeNode(
                "" if left == LEAF else vectorizer.feature_names_[tree.feature[index]],
                float(tree.threshold[index]),
                left,
                int(tree.children_right[index]),
                bool(model.classes_[tree.value[index].argmax()]),
            )
            for index, left in enumerate(tree.children_left.tolist())
        ]
        return QuestionTree(self._tag_table, nodes)

    def _select_features(self, words: Sequence[str]) -> dict[str, float]:
        features = extract_features(words, tag_words(self._tag_table, words))
        return {
            name: value
            for name, value in features.items()
            if name.startswith(("length", "tag ")) or name in self._selected_features
        }
