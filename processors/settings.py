"""The settings of the text stages. Each field is a flag, an environment variable and a TOML key."""

from typing import Annotated, Literal

from msgspec import Meta

from .redaction.settings import RedactionSettings


class Settings(RedactionSettings, frozen=True, kw_only=True):
    """Summary settings."""

    ratio: Annotated[
        float, Meta(gt=0, le=1, description="share of the spoken words that the extracts hold")
    ] = 0.15
    focus: Annotated[
        tuple[str, ...], Meta(description="a word whose sentences are favoured in the summary")
    ] = ()
    stop_words: Annotated[
        tuple[str, ...], Meta(description="a word that never counts as content or as a keyword")
    ] = ()
    glossary: Annotated[
        dict[str, str], Meta(description="correct a misheard word or phrase, as HEARD=MEANT")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    language: Annotated[
        Literal["auto", "english", "other"],
        Meta(description="'other' uses only pauses, cohesion and MMR, and drops no word"),
    ] = "auto"
    ranker: Annotated[
        Literal["learned", "mmr", "logistic", "svm"],
        Meta(description="salience from the trained model, TF-IDF MMR, or Zhu and Penn's selector"),
    ] = "learned"
    questions: Annotated[
        Literal["learned", "tree"],
        Meta(description="how questions are detected; 'tree' is Zechner and Lavie's"),
    ] = "learned"
    linker: Annotated[
        Literal["learned", "rules", "none"],
        Meta(description="how answers are found; 'rules' are Zechner and Lavie's"),
    ] = "learned"
    max_chg: Annotated[
        int, Meta(ge=0, le=8, description="maximum utterances the asker adds before the answer")
    ] = 2
    max_seek: Annotated[
        int, Meta(ge=1, le=8, description="maximum utterances searched after the speaker changes")
    ] = 4
    min_ans: Annotated[
        int, Meta(ge=0, description="an answer is extended until it has this many words")
    ] = 10
    sim: Annotated[
        bool, Meta(description="extend an answer while it shares a word with the question")
    ] = True
    stop: Annotated[
        Literal["no", "short", "long"], Meta(description="the stop list that 'sim' ignores")
    ] = "no"
    max_answer_wait: Annotated[
        float, Meta(gt=0, le=30, description="maximum seconds that a question waits for its answer")
    ] = 20.0
    models: Annotated[
        str | None, Meta(description="directory of text models made by 'livegist train'")
    ] = None
