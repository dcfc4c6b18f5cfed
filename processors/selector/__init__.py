"""The input of Zhu and Penn's utterance selectors, for `ranker` "logistic" and "svm"."""
