"""The words that make an offense sensitive, in English, Spanish, Portuguese, French and German."""

import re
import unicodedata
from functools import lru_cache

SEXUAL, DOMESTIC, CHILDREN, STALKING = "Sexual offenses", "Domestic and family", "Offenses against children", "Stalking"
CONCERNS = {SEXUAL: 1, DOMESTIC: 2, CHILDREN: 4, STALKING: 8}
"""Each sensitive group's bit in a stored record's `concerns`."""

# Group -> the term that is quoted as the reason -> its spellings, in lower case and without accents.
_TERMS = {
    SEXUAL: {
        "rape": (
            r"\brape[sd]?\b|carnal|estupro|vergewaltig|\bviolac(ion(es)?|ao|oes)\b(?! (de|da|do|del|a|al|as)\b)"
            # In English, "viol" is short for a violation.
            r"|^viols?( (sur|aggrav\w*|en|et|collectif|conjugal)\b|$)|\b(de|et) viols?\b"
        ),
        "sex offense": (
            r"\bsex(?! ?work)|\bsx\b|sexu[ae]l|\bcsc\b|sodom|copulat|incest|inzest"
            # NIBRS's codes, in a list of several or among an agency's own.
            r"|(^|[,;|] ?)(11[a-d]|36[ab])\b"
        ),
        "molestation": r"molest(?!ia)|fondl|\bgrop|\bpa?edo(fil|phil)|\bpadophil|tocamiento|attouchement",
        "indecency": r"lewd|indecen|obscen|porn|voyeur|peeping|exhibi[ct]ionis|\bpud(or|eur)\b",
        "trafficking or prostitution": (
            r"human traff|trafficking (in|of) person|pander|prostitu[tci]|\bpimp|trata de persona|trafico de pessoa"
            r"|traite d\w+ \w+ humains|menschenhandel|lenocinio|proxenet|zuhalter"
        ),
    },
    DOMESTIC: {
        "domestic offense": r"domestic|domestiq|\bdom\b|\b[df]v\b|\bd\.v\b|hausliche|maria da penha",
        "partner violence": (
            r"\bipv\b|intimate|spous|cohab|dating viol|conjug(al|aux|e\b)|conjoint|conyug|\bpareja\b|de genero"
            r"|partnerschaft"
        ),
        "family offense": r"\bfamily|\bfam\b|famili(ar|al|en)|\bhousehold m",
        "protection order": (
            r"(protecti\w+|restraining|no.contact) order|order of protection|(orden|medida)s? de (protecc|alejam)"
            r"|medidas? protetiva|ordonnance de protection|gewaltschutz"
        ),
    },
    CHILDREN: {
        "child offense": r"child|\bchld\b|infant(?!eri)|\bnin[oa]s?\b|crianca|enfant|\bkind(er|es)|schutzbefohl",
        "offense involving a minor": (
            r"juvenile|\bminors\b|\b(a|to|of|with) minor\b(?! inj)|runaway|\bmenores\b|\b(a|de) menor\b(?! cuant)"
            r"|adolescente|vulneravel|\b(sur|de) mineure?s?\b|minderjahr"
        ),
    },
    STALKING: {"stalking": r"stalk|\bacoso\b|acecho|hostigamiento|perseguicao|assedio|harcelement|nachstellung"},
}
_PATTERNS = {(group, term): re.compile(words) for group, terms in _TERMS.items() for term, words in terms.items()}
_ANY = re.compile("|".join(pattern.pattern for pattern in _PATTERNS.values()))
_MISLEADING = re.compile(
    r"\b(non|not|no)\W*(domestic|family|dv|sex\w*|weapons?)|(single|multi\w*|two|one)\W*fam(ily)?\b|(uni|multi)familiar"
    r"|family dollar|(ein|mehr)familienhaus|domestic (animal|pet)|animal\w* domesti\w+|child (safety )?(seat|restraint)"
)


def plain_words(offense: str) -> str:
    """In lower case, without accents, and without the phrases that only look like an offense's name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|_", " ", offense.strip()).casefold()
    return _MISLEADING.sub(" ", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words)))


@lru_cache(maxsize=20_000)
def sensitive_terms(offense: str) -> tuple[tuple[str, str], ...]:
    """The group and the term, for each that the text has."""
    text = plain_words(offense)
    return tuple(key for key, pattern in _PATTERNS.items() if pattern.search(text)) if _ANY.search(text) else ()


def sensitive_groups(offense: str) -> list[str]:
    return list(dict.fromkeys(group for group, _ in sensitive_terms(offense)))
