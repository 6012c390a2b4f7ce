"""The words that make an offense sensitive, in English, Spanish, Portuguese, French and German."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SEXUAL, DOMESTIC, CHILDREN, STALKING = "Sexual offenses", "Domestic and family", "Offenses against children", "Stalking"
CONCERNS = {SEXUAL: 1, DOMESTIC: 2, CHILDREN: 4, STALKING: 8}
"""Each sensitive group's bit in a stored record's `concerns`."""

# Group -> the term that is quoted as the reason -> its spellings, in lower case and without accents.
# They have no lookarounds, so that Arrow can search for them: what only looks like one is in _MISLEADING.
_TERMS = {
    SEXUAL: {
        "rape": (
            r"\brape[sd]?\b|carnal|estupro|vergewaltig|\bviolac(ion(es)?|ao|oes)\b"
            # In English, "viol" is short for a violation.
            r"|^viols?( (sur|commis|aggrav\w*|en|et|collectif|conjugal)\b|$)|\b(de|et) viols?\b"
        ),
        "sex offense": (
            r"\bsex|\bsx\b|sexu[ae]l|\bcsc\b|sodom|copulat|incest|inzest"
            # NIBRS's codes, in a list of several or among an agency's own.
            r"|(^|[,;|] ?)(11[a-d]|36[ab])($|[,;|]| \D)"
        ),
        "molestation": r"molest|fondl|forcible touch|\bgrop|\bp(a?e|a)do(fil|phil)|tocamiento|attouchement",
        "indecency": r"lewd|lasciv|\bindec|obscen|porn|voyeur|peeping|exhibi[ct]ionis|\bpud(or|eur)\b",
        "trafficking or prostitution": (
            r"human.traff|trafficking (in|of) person|pander|prostitu[tci]|\bpimp|trata de persona|trafico de pessoa"
            r"|traite d\w+ \w+ humains|menschenhandel|lenocinio|proxenet|zuhalter"
        ),
    },
    DOMESTIC: {
        "domestic offense": r"\bdom(es|viol|\b)|domesti[cq]|\b(c?d|f)v(po)?\b|\bd[./]v\b|hae?usliche|maria da penha",
        "partner violence": (
            r"\bipv\b|intimate|spous|cohab|dating viol|conjug(al|aux|e\b)|conjoint|conyug|\bpareja\b|de genero"
            r"|partnerschaft|(boy|girl)friend|contra (la mujer|a mulher)"
        ),
        "family offense": r"\bfamily|\bfam\b|famili(ar|al|en)|\bhousehold m",
        "protection order": (
            r"\b(prot\w*|restrain\w*|no.contact) ord|ord\w* of prot|protection from abuse"
            r"|(orden|medida)s? de (protecc|alejam)|medidas? protetiva|ordonnance de protection|gewaltschutz"
        ),
    },
    CHILDREN: {
        "child offense": r"child|\bchld\b|infant|\bnin[oa]s?\b|crianca|enfant|\bkind(er|es)|schutzbefohl",
        "offense involving a minor": (
            r"juvenile|\bminors\b|\b(a|to|of|with|solicit\w*) minor\b|runaway|\bmenores\b"
            r"|\b(a|de) menor\b|adolescente|vulneravel|\b(sur|de) mineure?s?\b|minderjahr"
        ),
    },
    STALKING: {"stalking": r"stalk|\bacoso\b|acecho|hostigamiento|perseguicao|assedio|harcelement|nachstellung"},
}
# California's agencies often give only the section of its Penal Code.
_SECTIONS = {
    SEXUAL: r"26[12]|28[5-9]|243\.4|314",
    DOMESTIC: r"273\.[56]|243 ?\(?e",
    CHILDREN: r"273 ?\(?[ad]|288|647\.6",
    STALKING: r"646\.9",
}
for group, sections in _SECTIONS.items():
    _TERMS[group]["Penal Code section"] = rf"\bpc ?({sections})(\D|$)|(^|[^\d.])({sections})([^\d ]\S*)? ?pc\b"
_PATTERNS = {(group, term): re.compile(words) for group, terms in _TERMS.items() for term, words in terms.items()}
_ANY = "|".join(pattern.pattern for pattern in _PATTERNS.values())
_BREAKS, _ACCENTS = (r"([a-z])([A-Z])|([A-Za-z])(\d)|_", r"\1\3 \2\4"), "[\u0300-\u036f]"
_MISLEADING = re.compile(
    r"\b(non|not|no|excl\w*|except)\W*(domestic|family|dv|intimate|sex\w*|weapons?)|sexual orientation"
    r"|\b(single|multi\w*|two|one)\W*fam(ily)?\b|(uni|multi)familiar|(ein|mehr)familienhaus|family dollar"
    r"|domestic (animal|pet|(?=burglary))|animal\w* domesti\w+|child (safety )?(seat|restraint)"
    r"|\bviolac\w+ (domic|(d[eao]l?|a[ls]?) (?!m[ae][yn]or|persona))|\bsex ?work|molestia|infanteri"
    r"|\bminor (?=inj|dam)|\bmenor cuant"
)


def plain_words(offense: str) -> str:
    """The text in lower case, without accents, and without the phrases that only look like an offense's name."""
    words = re.sub(*_BREAKS, offense.strip()).lower()
    return _MISLEADING.sub(" ", re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", words)))


def may_be_sensitive(offenses: pd.Series) -> np.ndarray:
    """A sieve for `sensitive_terms`, which would take minutes over a column of free text."""
    words = pc.replace_substring_regex(pc.utf8_trim_whitespace(pa.array(offenses)), *_BREAKS)
    words = pc.replace_substring_regex(pc.utf8_normalize(pc.utf8_lower(words), "NFKD"), _ACCENTS, "")
    return np.asarray(pc.match_substring_regex(words, _ANY))


@lru_cache(maxsize=20_000)
def sensitive_terms(offense: str) -> tuple[tuple[str, str], ...]:
    """The group and the term, for each that the text has."""
    text = plain_words(offense)
    return tuple(key for key, pattern in _PATTERNS.items() if pattern.search(text))


def sensitive_groups(offense: str) -> list[str]:
    return list(dict.fromkeys(group for group, _ in sensitive_terms(offense)))
