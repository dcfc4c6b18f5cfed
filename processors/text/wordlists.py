"""Closed classes of words, mostly English, that the rules refer to."""


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPELLINGS = {"ok": "okay", "o.k": "okay", "mhm": "mm-hmm", "mmhmm": "mm-hmm", "umm": "um"}
ABBREVIATIONS = _parse_words("mr mrs ms dr prof st vs jr sr inc ltd approx")
# Abbreviations that never end a sentence, that may end one, and that usually precede a number.
PREFIX_ABBREVIATIONS = _parse_words(
    """mr mrs ms mx dr prof rev hon sgt capt lt mt vs approx cf e.g i.e incl excl ca bzw ggf evtl
    inkl vgl z.b d.h hr fr sra srta dra mme mlle"""
)
FINAL_ABBREVIATIONS = _parse_words(
    "st jr sr inc ltd co corp bros dept ave rd blvd etc esp usw a.m p.m"
)
NUMBER_ABBREVIATIONS = _parse_words(
    """jan feb mar apr jun jul aug sep sept oct nov dec okt dez mon tue tues wed thu thur thurs fri
    no nos nr fig pp vol ch sec para ref ext tel apt acct"""
)
GERMAN_MONTHS = _parse_words(
    "januar februar märz april mai juni juli august september oktober november dezember"
)
ORDINAL_ARTICLES = _parse_words("der die das den dem des am im vom zum zur beim")
# A single letter after one of these words is a label, not an initial.
LETTER_LABELS = _parse_words(
    "plan option type vitamin hepatitis grade class group team room gate block appendix series"
)

# Frequent English words that are not words of related languages.
ENGLISH_MARKERS = _parse_words(
    "the and you your that this with from it it's i'm my we're they because but what"
)

FILLED_PAUSES = _parse_words("uh um uhm er erm ehm eh uhh")
YES_NO_WORDS = _parse_words("yeah yes yep yup no nope nah mm-hmm uh-huh uh-uh")
RESPONSES = YES_NO_WORDS | _parse_words("okay right sure alright exactly fine good hmm mm oh ah")
EMPTY_CONJUNCTIONS = _parse_words("and so")
NEGATIONS = _parse_words("no not never none nothing nobody neither nor without cannot")
EMPHATIC = YES_NO_WORDS | _parse_words(
    "very really much many far long way too quite never bye please big more again"
)
GRAMMATICAL_REPEATS = _parse_words("that had is do it you her in on to so this")
NUMBERS = _parse_words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion"""
)
CALENDAR = _parse_words(
    """monday tuesday wednesday thursday friday saturday sunday today tomorrow yesterday day days
    week weeks month months year years hour hours minute minutes agenda item january february april
    june july august september october november december"""
)
# After these words, "like" and "know" are verbs, not discourse markers.
BEFORE_VERB_LIKE = _parse_words(
    """i you we they would i'd you'd we'd they'd he'd she'd don't didn't doesn't wouldn't not do
    look looks looked feel feels felt sound sounds seem seems something"""
)
BEFORE_VERB_KNOW = _parse_words("do did don't didn't would if let")
WH_WORDS = _parse_words(
    "what what's who who's whom whose when when's where where's why how how's which"
)
AUXILIARIES = _parse_words(
    """am is are was were do does did have has had can could will would shall should may might
    isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't couldn't won't
    wouldn't shouldn't"""
)

STOP_SHORT = (
    FILLED_PAUSES
    | RESPONSES
    | AUXILIARIES
    | _parse_words(
        "a an the and or but so i you he she it we they that this of to in be been well like"
    )
)
STOP_LONG = (
    STOP_SHORT
    | WH_WORDS
    | NEGATIONS
    | _parse_words(
        """about above across actually after again against ago all almost along already also
        although always among another any anybody anyone anything anyway anywhere around as at away
        back basically because before behind being below between bit both by came cause certain
        certainly come comes coming course definitely different doing done down during each either
        else enough etc even ever every everybody everyone everything few first for from get gets
        getting give given gives go goes going gone gonna got gotta great guess guys having he'd
        he'll he's hello her here here's hers herself hey hi him himself his however huh i'd i'll
        i'm i've if instead into it'd it'll it's its itself just keep kay kind kinda knew know knows
        last least less let let's little look looking looks lot lots made make makes making many
        maybe me mean means meant mine more most mostly much must my myself need needed needs next
        nice now obviously off often on once one ones only onto other others otherwise our ours
        ourselves out over own per perhaps please possibly pretty probably put quite rather really
        said same saw say saying says see seem seemed seems seen several she'd she'll she's since
        some somebody somehow someone something sometimes somewhat somewhere sorry sort still stuff
        such suppose take takes taking talk talked talking tell than thank thanks that'd that'll
        that's their theirs them themselves then there there'll there's these they'd they'll they're
        they've thing things think thinking those though thought three through till today together
        told too took tried try trying two under unless until up upon us use used uses using usually
        very wanna want wanted wants way we'd we'll we're we've went whatever whenever whereas
        whether while whole with within wow yet you'd you'll you're you've your yours yourself"""
    )
)
# Function words of two or more Han characters. Shorter words are never keywords.
CHINESE_STOP_WORDS = _parse_words(
    """我们 我們 你们 你們 他们 他們 她们 咱们 大家 自己 这个 這個 那个 那個 这些 這些
    那些 这样 這樣 那么 那麼 什么 什麼 怎么 怎麼 可以 可能 应该 應該 需要 就是 还是
    還是 不是 但是 可是 因为 因為 所以 如果 然后 然後 已经 已經 现在 現在 没有 沒有
    一个 一個 一下 觉得 覺得 知道 时候 時候 好的 谢谢 謝謝 你好 的话 的話 今天 明天
    今日 明日"""
)
