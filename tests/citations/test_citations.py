"""Citations are made up, except in the tests that read the shared data and skip without it."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import REAL_DATA

from lm_eval_legal.citations import Citation, find_citations, format_citation, write_citation
from lm_eval_legal.citations.conventions import conventions_of

DATA = REAL_DATA
COUNTRIES = ["pl", "cz", "ua"]
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the shared data is absent")

ACTS = {
    "kc": "k.c.",
    "kpc": "k.p.c.",
    "kk": "k.k.",
    "kp": "k.p.",
    "ppsa": "p.p.s.a.",
    "konst": "Konstytucji RP",
    "adw": "rozporządzenia w sprawie opłat za czynności adwokackie",
    "oz": "zákona č. 89/2012 Sb.",
    "osr": "zákona č. 99/1963 Sb.",
    "at": "vyhlášky č. 177/1996 Sb.",
    "lzps": "Listiny základních práv a svobod",
    "цк": "ЦК України",
    "цпк": "ЦПК України",
    "кк": "КК України",
    "пк": "ПК України",
    "пдр": "ПДР України",
    "купап": "КУпАП",
    "збір": "Закону України «Про судовий збір»",
    "?": "",
}


def pairs(short: str) -> list[Citation]:
    """Expands "kc 5 6; kp 8" to three citations."""
    groups = [group.split() for group in short.split(";") if group]
    return [Citation(ACTS[act], article) for act, *articles in groups for article in articles]


ONE_LINE = [
    ("pl", "art. 415 k.c.; art. 98 k.p.c.", "kc 415; kpc 98"),
    ("pl", "art.5 i 58 kc w związku z art. 300kp", "kc 5 58; kp 300"),
    ("pl", "Art. 58 §1i2 K.C", "kc 58"),
    ("pl", "art. 98 § 1 i 3 oraz 108 § 1 k. p. c.", "kpc 98 108"),
    ("pl", "art. 481 § 1 i 455 k.c.", "kc 481 455"),
    ("pl", "art. 23 kc, 24 kc oraz 102 kpc", "kc 23 24; kpc 102"),
    ("pl", "art. 286 § 1 k.k. w zw. z art. 12 k.k.", "kk 286 12"),
    ("pl", "art. 286§1kk w zw. z art.12kk", "kk 286 12"),
    ("pl", "art. 45 k.p. w zw. z art. 30 § 4 k.p. a także art. 6 k.c.", "kp 45 30; kc 6"),
    ("pl", "art. 13 § 1 w zb. z art. 279 § 1 kodeksu karnego", "kk 13 279"),
    ("pl", "art. 145 § 1 pkt 1 lit. a i c p.p.s.a.", "ppsa 145"),
    ("pl", "art. 145 § 1 pkt 1) lit. a) i c) oraz art. 200 P.p.s.a.", "ppsa 145 200"),
    ("pl", "art. 100 zd. drugie k.p.c.", "kpc 100"),
    ("pl", "art. 405 i nast. k.c.", "kc 405"),
    ("pl", "art. 405–407 k.c.", "kc 405 406 407"),
    ("pl", "art. 1-900 k.c.", "kc 1 900"),
    ("pl", "art. 98 § 1-3 k.p.c.", "kpc 98"),
    ("pl", "art. 385¹–385³ k.c.", "kc 385(1) 385(2) 385(3)"),
    ("pl", "art. 178a § 1 k.k., art. 178 a § 4 kk, art. 209 § 1a k.k.", "kk 178a 209"),
    ("pl", "art. 18³ᵃ k.p., art. 18(3b) kp", "kp 18(3a) 18(3b)"),
    ("pl", "art. 477¹⁴ § 1 kpc", "kpc 477(14)"),
    ("pl", "art. 5 (nadużycie prawa) i art. 6 k.c.", "kc 5 6"),
    ("pl", "§ 2 pkt 5 i § 10 ust. 1 rozp. MS w sprawie opłat za czynności adwokackie", "adw 2 10"),
    (
        "pl",
        "art. 98 k.p.c. w zw. z § 2 rozporządzenia w sprawie opłat za czynności adwokackie",
        "kpc 98; adw 2",
    ),
    ("pl", "Kodeks cywilny (Dz. U. z 1964 r. Nr 16, poz. 93 - art. 7; art. 43(1) § 2; § 3)", "kc 7 43(1)"),
    ("pl", "k.c. art. 5, k.p.c. art. 98", "kc 5; kpc 98"),
    ("pl", "Kodeks cywilny: art. 5, art. 6; Kodeks pracy: art. 8", "kc 5 6; kp 8"),
    ("pl", "Kodeks cywilny: 5, 6", "kc 5 6"),
    ("pl", "415 k.c.", "kc 415"),
    ("pl", "art. 2 Konstytucji Rzeczypospolitej Polskiej z dnia 2 kwietnia 1997 r.", "konst 2"),
    ("pl", "art. 5 k.c., a nie art. 6 tego kodeksu", "kc 5 6"),
    ("pl", "art. 481 k.c., 500 zł", "kc 481"),
    ("pl", "233 § 1 kpc; 415 kc", "kpc 233; kc 415"),
    ("pl", "art. 12 ust. 1 i 13 pkt 1 k.p.", "kp 12 13"),
    ("pl", "art. 207 & 1 kk", "kk 207"),
    ("pl", "art. 5 ustawy z 6 czerwca 1997 r. (Dz. U. z 1997 r. Nr 88, poz. 553)", "kk 5"),
    ("pl", "art. 7", "? 7"),
    ("pl", "Kodeks cywilny", ""),
    ("pl", "Ustawa z dnia 23 kwietnia 1964 r. - Kodeks cywilny (Dz. U. z 1964 r. Nr 16, poz. 93)", ""),
    ("cz", "§ 142 odst. 1 a 2 o. s. ř.", "osr 142"),
    ("cz", "§ 14 a § 7 vyhlášky č. 177/1996 Sb.", "at 14 7"),
    ("cz", "§ 14b, 7 a 11 odst. 1 písm. a), d) a. t.", "at 14b 7 11"),
    ("cz", "§ 2395 a n. OZ", "oz 2395"),
    ("cz", "§ 13 a. t.", "at 13"),
    ("cz", "§ 115 a o.s.ř.", "osr 115a"),
    ("cz", "§ 200o OSŘ", "osr 200o"),
    ("cz", "§§ 2390 až 2392 obcanskeho zakoniku", "oz 2390 2391 2392"),
    ("cz", "§ 243a až § 243c o. s. ř.", "osr 243a 243b 243c"),
    ("cz", "§ 2079 a násl. o. z.", "oz 2079"),
    ("cz", "§ 224 odst. 1 ve spojení s ust. § 142 odst. 1 věty první o. s. ř.", "osr 224 142"),
    ("cz", "§ 160 odst. 1 část věty před středníkem o. s. ř.", "osr 160"),
    ("cz", "§ 237 písm. a/ a c/ o. s. ř.", "osr 237"),
    ("cz", "§ 142(1) o. s. ř.", "osr 142"),
    ("cz", "zákon č. 89/2012 Sb., občanský zákoník, § 580 a § 588", "oz 580 588"),
    ("cz", "89/2012 Sb. § 580", "oz 580"),
    ("cz", "čl. 36 odst. 1 a čl. 38 odst. 2 Listiny", "lzps 36 38"),
    ("cz", "čl. II bod 2 zákona č. 99/1963 Sb.", "osr ii"),
    ("cz", "§  z. č. 89/2012 Sb.", ""),
    ("cz", "k zákonu č. 89/2012 Sb.", ""),
    ("ua", "статтями 12, 13, 81 Цивільного процесуального кодексу України", "цпк 12 13 81"),
    ("ua", "ст.ст. 263-265, 268 ЦПК України, ст. ст. 526, 625 ЦК", "цпк 263 264 265 268; цк 526 625"),
    ("ua", "п. 1, 2 ч. 1 ст. 76, ч. 1, 4 ст. 70 КК України", "кк 76 70"),
    ("ua", "ст.ст. 185 ч. 2, 15 ч. 3, 70 КК України", "кк 185 15 70"),
    ("ua", "статті 3 і частини п’ятої статті 81 ЦПК України", "цпк 3 81"),
    ("ua", "ч. 2 ст. 111-1 КК України", "кк 111-1"),
    ("ua", "ст. 111¹ КК України", "кк 111-1"),
    ("ua", "ст.ст. 173-2, 40-1, 33–35 КУпАП", "купап 173-2 40-1 33 34 35"),
    ("ua", "статті 172-4 - 172-6 КУпАП", "купап 172-4 172-5 172-6"),
    ("ua", "cт. 185 KK Укpaїни", "кк 185"),
    ("ua", "ст. 185 «Крадіжка» КК України", "кк 185"),
    ("ua", "пп. 14.1.175 п. 14.1 ст. 14, п. 57.3 ст. 57 ПК України", "пк 14 57"),
    ("ua", "п. 57.3 Податкового кодексу України", "пк 57"),
    ("ua", "п. 2.5, 10.1 Правил дорожнього руху", "пдр 2.5 10.1"),
    ("ua", "п. 9 ч. 1 ст. 5 ЗУ «Про судовий збір»", "збір 5"),
    ("ua", "п. 2.9 а ПДР", "пдр 2.9"),
    ("ua", "ст. 526 ЦК України, 141 ЦПК України", "цк 526; цпк 141"),
    ("ua", "Стаття 625. Відповідальність (Цивільний кодекс України)", "цк 625"),
    ("ua", "ЦК України, ст. 625", "цк 625"),
    ("ua", "пункт 3 частини першої", ""),
]

REPLIES = [
    ("pl", "Oto przepisy:\n\n1. **Art. 415 k.c.** – wina (100 zł)\n2) art. 98 KPC: koszty", "kc 415; kpc 98"),
    ("pl", "**Kodeks cywilny:**\n- art. 5\n- art. 6 – dowód\n### Kodeks pracy\n* art. 8", "kc 5 6; kp 8"),
    ("pl", "Przepisy:\n1. Kodeks cywilny\n   - art. 5\n2. Kodeks pracy\n   - art. 8", "kc 5; kp 8"),
    ("pl", "Kodeks cywilny\nart. 5\n\nKodeks pracy\nart. 8", "kc 5; kp 8"),
    ("pl", "Sąd zastosował przepisy Kodeksu pracy:\nart. 8\nart. 6 k.c.", "kp 8; kc 6"),
    ("pl", "Kodeks cywilny:\n- art. 5\nInne:\n- art. 6\n", "kc 5; ? 6"),
    ("pl", "Kodeks cywilny\nart. 5\n", "? 5"),
    ("pl", "art. 5\nk.c. art. 6", "? 5; kc 6"),
    (
        "pl",
        "| Nr | Akt | Art. |\n|---|---|---|\n| 1 | k.c. | 415 |\n| 2 | k.p. | art. 8 | spór |",
        "kc 415; kp 8",
    ),
    ("pl", "| art. 415 | Kodeks cywilny | wina |\n| 8 | Kodeks pracy |", "kc 415; kp 8"),
    ("pl", "- art. 415 – wina (Kodeks cywilny)\n- art. 8 (k.p.)", "kc 415; kp 8"),
    ("pl", "art. 5 k.c.\r\nart. 5 kc\r\nart. 8 k.p.<|im_end|>", "kc 5; kp 8"),
    ("cz", "**Zákon č. 99/1963 Sb., občanský soudní řád**\n- § 142 odst. 1\n- § 160", "osr 142 160"),
    ("cz", "1. § 142 – o. s. ř.\n2. § 1970 (občanský zákoník)", "osr 142; oz 1970"),
    (
        "ua",
        "Цивільний кодекс України:\n1. Стаття 526. Загальні умови\n2. Стаття 625 «Прострочення»",
        "цк 526 625",
    ),
    ("ua", "Цивільний кодекс України:\n- 526\n- 625", "цк 526 625"),
    ("ua", "- ЦК України — стаття 625\n- Закон України «Про судовий збір», ст. 4", "цк 625; збір 4"),
]


@pytest.mark.parametrize(("country", "text", "expected"), ONE_LINE + REPLIES)
def test_pairs(country, text, expected):
    assert find_citations(text, country) == pairs(expected)


@pytest.mark.parametrize(
    "written", ["385¹", "385(1)", "385 (1)", "385^1", "385^{1}", "385[1]", "385 1", "385 ze zn. 1", "3851"]
)
def test_superscripts(written):
    assert find_citations(f"art. {written} § 1 k.c.", "pl") == pairs("kc 385(1)")


# Each row is one act, and no two rows are the same act.
SPELLINGS = {
    "pl": [
        [
            "k.c.",
            "KC",
            "Kodeksem cywilnym",
            "ustawy z dnia 23 kwietnia 1964 r. – Kodeks cywilny (t.j. Dz.U.)",
        ],
        ["k.k.", "ustawy z 6.06.1997 r. Kodeks karny"],
        ["k.k. z 1969 r.", "d.k.k."],
        ["k.k.s.", "Kodeksu karnego skarbowego"],
        ["k.k.w.", "kodeksu karnego wykonawczego"],
        ["k.p.", "Kodeksu pracy"],
        ["k.p.a.", "k. p. a.", "kodeksu postepowania administracyjnego"],
        ["k.r.o.", "k.r. i o.", "KRiO", "Kodeksu rodzinnego i opiekuńczego"],
        ["Prawa bankowego", "ustawy Prawo bankowe", "ustawy z dnia 29 sierpnia 1997 r. Prawo bankowe"],
        ["Prawa łowieckiego", "Prawo łowieckie", "ustawy z dnia 13 października 1995 r. - Prawo łowieckie"],
        ["ustawy o lasach", "Ustawa z dnia 28 września 1991 r. o lasach (Dz.U. Nr 101)", "ustawy „o lasach”"],
        [
            "ustawy o ochronie zwierząt",
            "ustawy o ochronie zwierzat z 21.08.1997 r.",
            "ust. o ochronie zwierząt",
        ],
        ["ustawy o ochronie przyrody", "ustawy o ochronie przyrody – zakaz wycinki"],
        ["ustawy o zmianie ustawy - Kodeks cywilny"],
        ["ustawy o zmianie ustawy - Kodeks karny"],
        ["ustawy z dnia 3 marca 2001 r.", "ustawy z 03.03.2001"],
        ["ustawy o VAT", "ustawy z dnia 11 marca 2004 r. o podatku od towarów i usług"],
        ["dyrektywy 93/13", "dyrektywy Rady 93/13/EWG z dnia 5 kwietnia 1993 r. w sprawie warunków"],
        ["EKPC", "Konwencji o ochronie praw człowieka i podstawowych wolności"],
        ["Konwencji o prawach dziecka"],
        ["p.x.y.z.", "PXYZ"],
        ["Dz.U. 2004 nr 19 poz. 177", "ustawy (Dz. U. z 2004 r. Nr 19, poz. 177)", "Dz.U.2004.19.177"],
    ],
    "cz": [
        ["o. z.", "NOZ", "občanského zákoníku", "z. č. 89/2012 Sb.", "zák.č.89/12 Sb", "zákona 89/2012"],
        ["obč. zák.", "zákona č. 40/1964 Sb., občanský zákoník", "občanského zákoníku č. 40/1964 Sb."],
        ["stavebního zákona (zákon č. 183/2006 Sb.)", "z. č. 183/2006 Sb."],
        ["tr. zákoníku", "trestním zákoníkem", "z. č. 40/2009 Sb."],
        ["tr. zák.", "trestního zákona"],
        ["s. ř. s.", "soudního řádu správního"],
        ["správního řádu", "z. č. 500/2004 Sb."],
        ["nař. vl. č. 351/2013 Sb.", "nařízení vlády č. 351/2013 Sb., kterým se určuje výše úroků"],
        ["vyhl. č. 12/98 Sb.", "vyhlášky Ministerstva dopravy č. 12/1998 Sb., o značkách", "č. 12/1998 Sb."],
        ["sdělení č. 12/1998 Sb. m. s."],
        ["zákona o myslivosti", "zákon o myslivosti, ve znění pozdějších předpisů"],
        ["horního zákona", "horní zákon"],
        ["Ústavy", "Ústavy České republiky", "ústavního zákona č. 1/1993 Sb."],
        ["Listiny", "Listiny základních práv a svobod", "usnesení předsednictva ČNR č. 2/1993 Sb."],
        ["Listiny základních práv Evropské unie"],
        ["nařízení (ES) č. 261/2004", "nařízení Evropského parlamentu a Rady (ES) č. 261/2004"],
        ["zákona č. 261/2004 Sb."],
    ],
    "ua": [
        ["ЦК", "ЦКУ", "Цивільним кодексом України", "Цивільного кодексу України від 16.01.2003 № 435-IV"],
        ["ЦК УРСР", "Цивільного кодексу Української РСР"],
        ["КПК України", "Кримінально-процесуальний кодекс України (2012 року)"],
        ["КПК України 1960 року", "Кримінально-процесуального кодексу України (1960 року)"],
        ["КУпАП", "Кодексу України про адміністративні правопорушення"],
        ["Закону № 1058-ІV", 'Закону України "Про загальнообов`язкове державне пенсійне страхування"'],
        [
            "Закону України «Про рекламу»",
            "ЗУ про рекламу",
            "Закону від 3 липня 1996 року № 270 «Про рекламу»",
        ],
        ["Закону України «Про іпотеку»", "«Про іпотеку»"],
        ["Закону України «Про іпотеку землі»"],
        ["Закону «Про внесення змін до Закону України «Про освіту»"],
        ["Закону «Про внесення змін до Закону України «Про рекламу»»"],
        ["Конвенції", "Конвенції про захист прав людини і основоположних свобод 1950 року"],
        ["Першого протоколу до Конвенції", "Протоколу № 1 до Конвенції"],
        ["Протоколу № 7 до Конвенції"],
        ["постанови КМУ № 630", "Постанова Кабінету Міністрів України від 21.07.2005 № 630 «Про правила»"],
        ["Порядку № 124", "Порядку, затвердженого постановою КМУ від 20.02.2019 № 124"],
        ["постанови Пленуму Верховного Суду України № 630"],
        ["Кодексу торговельного мореплавства України", "Кодекс торговельного мореплавства"],
    ],
}
MARKERS = {"pl": "art.", "cz": "§", "ua": "ст."}


@pytest.mark.parametrize("country", COUNTRIES)
def test_one_act_has_one_identity(country):
    identities = []
    for row in SPELLINGS[country]:
        found = {name: tuple(find_citations(f"{MARKERS[country]} 9 {name}", country)) for name in row}
        assert len(set(found.values())) == 1, found
        [citation] = found[row[0]]
        assert citation.act and citation.article == "9", found
        assert find_citations(format_citation(citation, country), country) == [citation]
        for name in row:
            assert find_citations(write_citation(name, "9", country), country) == [citation], name
        identities.append(citation.act)
    assert len(set(identities)) == len(identities), identities


@pytest.mark.parametrize("country", COUNTRIES)
def test_every_name_in_the_table_gives_its_act(country):
    wrong = [
        name
        for act, names in conventions_of(country).acts.items()
        for name in (act, *names)
        if find_citations(format_citation(Citation(name, "9"), country), country) != [(act, "9")]
    ]
    assert not wrong


@pytest.mark.parametrize(("country", "text", "expected"), ONE_LINE)
def test_a_formatted_citation_reads_back(country, text, expected):
    for citation in pairs(expected):
        assert find_citations(format_citation(citation, country), country) == [citation]


@pytest.mark.parametrize(
    ("country", "law", "article", "expected"),
    [
        ("ua", "Цивільний кодекс України", "625", "цк 625"),
        ("ua", "ЦК України", "ч. 2 ст. 625", "цк 625"),
        ("ua", "ЦПК України", "12, 13", "цпк 12 13"),
        ("ua", "ЦПК України", "81 ч.1 п.3", "цпк 81"),
        ("ua", "ЦПК України", "", ""),
        ("ua", "ЦПК України", "Перехідні положення", ""),
        ("ua", "ст. 81 ЦПК України", "", "цпк 81"),
        ("ua", "ст. 81 ЦПК України", "81", "цпк 81"),
        ("ua", "ЦПК України", "ст. 81 ЦПК України", "цпк 81"),
        ("ua", "Правила дорожнього руху", "10.1", "пдр 10.1"),
        ("ua", "", "81", "? 81"),
        ("pl", "Kodeks cywilny", "385(1)", "kc 385(1)"),
        ("pl", "Kodeks cywilny", "58 § 2", "kc 58"),
        ("pl", "Kodeks cywilny", "art. 58 zdanie wstępne", "kc 58"),
        ("pl", "Rozporządzenie w sprawie opłat za czynności adwokackie", "2 pkt 5", "adw 2"),
        ("cz", "177/1996 Sb.", "§ 14b", "at 14b"),
        ("cz", "99/1963", "142 odst. 1", "osr 142"),
        ("cz", "Listina", "36", "lzps 36"),
    ],
)
def test_json_fields(country, law, article, expected):
    assert find_citations(write_citation(law, article, country), country) == pairs(expected)


@pytest.mark.parametrize("country", COUNTRIES)
def test_free_wording_in_a_json_field_is_an_act(country):
    laws = ["Harbour by-laws of Gdynia", "Harbour by-laws of Odesa", "Tarif 7", "XYZ"]
    found = [find_citations(write_citation(law, "3", country), country) for law in laws]
    assert all(len(one) == 1 and one[0].act and one[0].article == "3" for one in found), found
    assert len({one[0].act for one in found}) == len(laws)


@pytest.mark.parametrize(
    ("country", "whole", "last"),
    [
        ("pl", "art. 5 k.c.\n", "art. 233 § 1 Kodeksu postępowania cywilnego"),
        ("pl", "1. art. 5 k.c.\n2. ", "art. 113 ust. 1 ustawy o kosztach sądowych w sprawach cywilnych"),
        ("pl", "art. 5 ustawy o lasach państwowych\n", "art. 17 ustawy o lasach państwowych"),
        ("cz", "§ 5 o. z.\n", "§ 142 odst. 1 z. č. 99/1963 Sb."),
        ("cz", "§ 5 o. z.\n", "§ 142 odst. 1 o. s. ř."),
        ("cz", "- § 5 o. z.\n- ", "§ 14b občanského soudního řádu"),
        ("ua", "ст. 5 ЦК України\n", "ч. 1 ст. 141 Цивільного процесуального кодексу України"),
        ("ua", "ст. 5 ЦК України\n", "ст. 12, 13 Закону України «Про рекламу»"),
    ],
)
def test_a_cut_at_any_point_gives_no_wrong_pair(country, whole, last):
    kept, complete = find_citations(whole, country), find_citations(whole + last, country)
    assert len(complete) > len(kept)
    wrong = [
        last[:cut]
        for cut in range(len(last))
        if find_citations(whole + last[:cut], country) not in (kept, complete)
    ]
    assert not wrong


def test_a_decision_is_read_across_its_line_breaks():
    prose = "Sąd rozważył zebrany w sprawie materiał dowodowy i uznał\n" * 9
    text = prose + "że powództwo jest zasadne w świetle przepisu art.\n"
    text += "415 w związku z art. 361 § 1 i 2, art. 363 oraz art. 6\nk.c."
    assert find_citations(text, "pl") == pairs("kc 415 361 363 6")


@pytest.mark.parametrize("country", COUNTRIES)
@settings(deadline=None)
@given(data=st.data())
def test_joined_gold_is_the_union_of_its_strings(country, data):
    pool = [text for language, text, _ in ONE_LINE if language == country]
    pool += [f"{MARKERS[country]} 9 {name}" for row in SPELLINGS[country] for name in row]
    gold = data.draw(st.lists(st.sampled_from(pool), min_size=1, max_size=12))
    union = {citation for text in gold for citation in find_citations(text, country)}
    assert set(find_citations("\n".join(gold) + "\n", country)) == union
    # Without the final newline, a last article with no act cannot be told from a stump.
    if all(citation.act for citation in find_citations(gold[-1], country)):
        assert set(find_citations("\n".join(gold), country)) == union


FRAGMENTS = re.findall(r"\w+|\W", " ".join(text for _, text, _ in ONE_LINE + REPLIES) + "²٣İ0")


@pytest.mark.parametrize("country", COUNTRIES)
@settings(deadline=None)
@given(text=st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_no_text_raises(country, text):
    find_citations(f"{MARKERS[country]} 1{text}", country)
    find_citations(write_citation(text, text[::2], country), country)


def test_an_unknown_country_lists_the_valid_ones():
    with pytest.raises(ValueError, match="cz, pl, ua"):
        find_citations("art. 5", "fr")


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


@needs_data
@pytest.mark.parametrize("country", ["pl", "cz"])
def test_registry_gold(country):
    for row in rows(DATA / "decisions" / f"{country}.jsonl"):
        gold = [
            s
            for key in ("legal_bases", "cited_provisions", "headnote_provisions")
            for s in row.get(key) or []
        ]
        union = set()
        for text in gold:
            found = find_citations(text, country)
            assert bool(found) == bool(re.search(r"(art|§)\.? ?\d", text)), text
            assert all(citation.act for citation in found), text
            union.update(found)
        assert set(find_citations("\n".join(gold), country)) == union


@needs_data
def test_real_ukrainian_replies():
    for row in rows(DATA / "replies" / "ne_ua_qwen3_replies.jsonl"):
        for item in map(json.loads, re.findall(r"\{[^{}]*\}", row["reply"])):
            article = item["article"] or ""
            found = find_citations(write_citation(item["law"], article, "ua"), "ua")
            assert bool(found) == bool(re.search(r"\d", article)), item
            assert all(citation.act for citation in found), item


def test_a_whole_text_keeps_its_last_item_also_under_the_name_that_0_2_0_documents():
    from lm_eval_legal.mlb import citations

    text = "art. 5 k.c.\nart. 6"
    assert citations.find_citations(text, "pl") == [("k.c.", "5")]
    assert citations.find_citations(text, "pl", is_whole=True) == [("k.c.", "5"), ("", "6")]
    assert citations.write_citation("k.c.", "5", "pl") == citations.format_citation(
        Citation("k.c.", "5"), "pl"
    )
