"""The tables of words that the readers know. Entries are in lower case."""

import re

# Cells that give no value. The errors of a spreadsheet are among them.
DASHES = ["-", "–", "—"]
NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "?", ".", *DASHES]
NO_VALUE += ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
NON_ANSWER = (
    r"(do ?n.?t|do not) know.*|dk|unknown|not (known|applicable|stated|asked|answered|sure|rated)"
    r"|no (answer|response|opinion)|refus(ed|al)|declined.*|prefer not.*|missing|inapplicable"
    r"|unsure|weiß nicht|keine angabe|ne sait pas|no sabe.*|não sabe.*|non so|weet niet"
)

# Labels of rows that sum up other rows.
SUMS = r"totals?|totale|totaal|totaux|sum|summe|gesamt\w*|insgesamt|somme|suma|razem|итого|合计"
STATISTICS = r"averages?|avg|mean|median|count|min(imum)?|max(imum)?|all|overall|std|spread"
STATISTICS += "|mittelwert|moyenne"

# Names of columns that have a job, or are no features.
OUTCOME_NAMES = ("label", "outcome", "class")
FACTS_NAMES = ("facts", "factors")
REASON_NAMES = ("reason", "reasons")
DETAILS = ("name", "citation", "note")
REMARKS = ("notes", "remark", "remarks", "comment", "comments", "description")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier|ref\.?|reference|no\.|nr\.?)|.*#|index|unnamed.*|row.?names?"
    r"|(case|row|record|docket|file|serial|ref|reference|account)([\W_]?(no|nr|num|number))?)"
    r"|.*[a-z](ID|Id)"
)
DATE_NAME = re.compile(
    r"(?i:(.*[\W_])?(dates?|datetime|\w*datum|fecha|dob|timestamp)([\W_].*)?)|.*[a-z]Date"
)
PERHAPS_A_DATE = re.compile(
    r"(?i:.*date|(.*[\W_])?(dt|day|month)|.*ed[\W_](at|on)|when|time|period|decided|filed|dated"
    r"|created|opened|closed|issued|submitted)|.*ed(At|On)"
)
_DECIDING = "decision|decided|judge?ment|ruling|hearing|filing|filed|sentencing|application"
DECISION_YEAR = re.compile(rf"({_DECIDING}) (year|yr)|(year|yr)( of)? ({_DECIDING})")
AMOUNT_NAME = re.compile(
    r"(?i)to[\W_]?date|income|amount|salary|balance|price|cost|paid|spent|value|fee|debt|per[\W_]"
)

# Names of columns, as `schema.words` spells them: without accents, and with single spaces.
POSTAL_NAME = (
    r"(zip|zip ?codes?|post(al)? ?codes?|postal|plz|postleitzahl|cep|(code|codigo|codice) postale?"
    r"|postnummer|postnr|kod pocztowy|psc|pin ?code|zcta)"
    r"( (of|de|del|do|du|des) .*| prefix| area| district| sector)?"
)
CODE_NAME = (
    r"code|cd|codigo|codice|kod|fips|naics|sic|nace|isco|icd|mcc|(tele)?phone|isbn|ssn|geoid|drg"
    r"|\w*schlue?ssel|routing|tract|precinct|purpose|marital status|action taken"
)
DOTTED_NAME = "code|icd|statute"  # of codes that may have a point in them
_PLACE = (
    r"district|region|county|state|province|country|city|municipality|ward|borough|msa|bundesland"
    r"|departement|commune|insee|gemeinde|gemeente|provincia|comuna|comune|municipio|beat"
)
_BODY = r"office|branch|department|dept|agency|court|circuit|judge|officer|school|hospital|store"
_WHICH = (
    r"home|birth|residence|property|police|judicial|school|district|county|sentencing|trial|filing"
    r"|arrest(ing)?|issuing|applicant|defendant|customer|borrower|bank|cod|code"
)
LABEL_NAME = (
    rf"(({_WHICH}) )?({_PLACE}|{_BODY})|({_PLACE}|place) of (birth|residence|origin)|site|sector"
    r"|occupation|industry|statute|offen[cs]e|diagnosis|(\w+ )?(type|category)|(codigo|codice) .+"
)
# Names that are like those of codes, and yet of numbers that have an order.
RANK_NAME = r"\b(risk|age|severity|seriousness|education|income|size|priority) (category|code|cd)$"
COUNT_NAME = (
    r"freq|frequency|counts?|n|nobs|tally|cases|(n|no|num|number)( of)? (cases|obs|rows|records)"
    r"|(case|row|cell|record) count|anzahl|haufigkeit|effectif|frequence|frecuencia|aantal"
)
LENGTH_NAME = r"duration|length|elapsed|wait(ed|ing)?|delay|spent|taken|hours|dauer|duree|duracion"

CURRENCY = r"(?:US|[RACS]|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|BRL|SEK|NOK|DKK|PLN|zł|Kč"

AND = "and|&|e|y|et|und"  # between the parts of a length

# For each unit in which lengths are compared, the sizes of it and of its kin.
_SIZES = {
    "days": {
        "y yr year jahr jahre an ano anno anni annee jaar": 31_557_600,
        "mo mth mon month monat monate mois mes meses mese mesi maand maanden": 2_629_800,
        "w wk week woche wochen semaine semana settimana settimane weken": 604_800,
        "d day tag tage jour dia giorno giorni dag dagen": 86_400,
        "h hr hour std stunde stunden heure hora ora ore uur": 3600,
        "min minute minuten minuto minuti": 60,
        "s sec second sekunde sekunden seconde segundo": 1,
    },
    "inches": {"ft foot feet ' ′ ’": 12, "in inch inches \" ″ ” ''": 1},
    "pounds": {"st stone": 224, "lb pound": 16, "oz ounce": 1},
    "metres": {"km": 1_000_000, "m metre meter": 1000, "cm": 10, "mm": 1},
    "kilograms": {"kg kilogram": 1000, "g gram": 1},
}
UNITS = {
    unit: {name: size for names, size in own.items() for name in names.split()}
    | {f"{name}s": size for names, size in own.items() for name in names.split() if name[1:]}
    for unit, own in _SIZES.items()
}

# Outcomes that have an order of their own.
OUTCOME_PAIRS = [("0", "1"), ("-", "+"), ("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t")]
OUTCOME_PAIRS += [("defendant", "plaintiff"), ("d", "p"), ("−", "+"), ("-1", "1")]

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# The fields of a date's pattern in ARFF, as Java and as Python write them.
DATE_FIELDS = {
    "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A",
    "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z",
    "X": "%z",
}  # fmt: skip

# The open ends of bands.
BELOW = r"<=?|≤|under|below|less than|fewer than|up to|at most"
ABOVE = r">=?|≥|over|above|(more|greater) than|at least"
UPWARD = r"\+|plus|(or|and)? ?(more|over|above|older|up|higher)"
DOWNWARD = r"(or|and) (less|fewer|under|below|younger)"

# Scales, from least to most. Words that are joined by | have the same place.
_MIDDLE = (
    "neutral|neither|undecided|mixed|medium|med|mid|middle|moderate|average|normal|fair|ok|okay"
    "|neither {0} nor {1}|neither {1} nor {0}|neither {1} or {0}|neither {1} {0}|uncertain"
)
TWO_SIDED = (
    "extremely {0}|completely {0}|totally {0}|very strongly {0}|extra {0}|{0}est"
    " < strongly {0}|{0} strongly|very {0}|v{0}|highly {0}|{0} a lot < mostly {0} < {0}"
    " < somewhat {0}|{0} somewhat|fairly {0}|moderately {0}|rather {0}|tend to {0}|medium {0}"
    f" < slightly {{0}}|{{0}} a little < {_MIDDLE} < slightly {{1}}|{{1}} a little"
    " < somewhat {1}|{1} somewhat|fairly {1}|moderately {1}|rather {1}|tend to {1}|medium {1}"
    " < {1} < mostly {1} < strongly {1}|{1} strongly|very {1}|v{1}|highly {1}|{1} a lot"
    " < extremely {1}|completely {1}|totally {1}|very strongly {1}|extra {1}|{1}est"
)
_OPPOSITES = (
    "disagree/agree dissatisfied/satisfied unsatisfied/satisfied unlikely/likely low/high bad/good"
    " unimportant/important difficult/easy hard/easy negative/positive oppose/support weak/strong"
    " oppose/favor oppose/favour disapprove/approve unhappy/happy unsafe/safe small/large"
    " small/big short/long ineffective/effective uncomfortable/comfortable worse/better"
    " short/tall"
)
SCALES = [
    *(TWO_SIDED.format(*pair.split("/")) for pair in _OPPOSITES.split()),
    "never < almost never|very rarely|hardly ever < rarely|seldom < occasionally < sometimes"
    " < about half the time < often|frequently|regularly < very often|very frequently"
    " < usually|most of the time < almost always < always|all the time",
    "never < yearly|annually|once a year < quarterly < less than monthly|less than once a month"
    " < monthly|once a month < several times a month < fortnightly < less than once a week"
    " < weekly|once a week < several times a week|a few times a week"
    " < daily|every day|once a day|daily or almost daily < several times a day < hourly",
    "never < once < once or twice < twice < three times|three or more times|more than twice",
    "not at all < several days < more than half the days < nearly every day",
    "none of the time < a little of the time < some of the time < most of the time"
    " < all of the time",
    "definitely not|definitely no < probably not|probably no < maybe|possibly|might or might not"
    " < probably|probably yes < definitely|definitely yes",
    "terrible|awful < very poor|very bad < poor|bad|unsatisfactory|inadequate|unacceptable"
    " < below average|needs improvement|requires improvement < fair"
    " < average|satisfactory|adequate|acceptable|ok|okay|neutral|moderate < above average < good"
    " < very good < great|premium < excellent|ideal < outstanding|exceptional",
    "none|no < negligible|minimal|minimum < very low|v low < low|lo|lower"
    " < medium low|low medium|lower middle|low moderate < medium|med|moderate|mid|middle"
    " < medium high|elevated|upper middle|moderate high < high|hi|upper|substantial"
    " < very high|v high < severe < critical|extreme|maximum",
    "none < minimal|trivial < slight|minor|mild < moderate|medium < major|serious < severe"
    " < very severe < critical|extreme < fatal",
    # Degrees of any one word. That word alone, as "likely" among "very likely", is the =.
    "not at all < not < not very|not too|not so < slightly|a little < somewhat < moderately"
    " < fairly|pretty < quite|quite a bit < = < very|very much|a lot"
    " < extremely|a great deal|completely",
    "much worse < worse < somewhat worse < same|the same|about the same|no change"
    " < somewhat better < better < much better",
    "none < little|a little|few < some < much|many|a lot < most < all",
    "xs < s < m < l < xl < xxl",
    "novice < beginner|basic < intermediate < advanced < expert",
    "none < primary < secondary|high school < some college < tertiary|bachelor|bachelors"
    " < master|masters < doctorate|phd",
    "first|1st < second|2nd < third|3rd < fourth|4th < fifth|5th < sixth|6th",
    "sehr niedrig|sehr gering < niedrig|gering < mittel < hoch < sehr hoch",
    "sehr schlecht < schlecht < mittel|mittelmassig < gut < sehr gut",
    "nie < selten < manchmal|gelegentlich < oft|haufig < immer",
    "stimme uberhaupt nicht zu|stimme gar nicht zu < stimme nicht zu < stimme eher nicht zu"
    " < neutral|teils teils|weder noch < stimme eher zu < stimme zu"
    " < stimme voll zu|stimme voll und ganz zu",
    "tres faible < faible|bas < moyen|moyenne|modere < eleve|elevee|fort|haut < tres eleve",
    "tres mauvais < mauvais < moyen|passable < bon < tres bon < excellent",
    "jamais < rarement < parfois < souvent < toujours",
    "pas du tout d accord < pas d accord < plutot pas d accord < neutre < plutot d accord"
    " < d accord < tout a fait d accord",
    "muy bajo|muito baixo < bajo|baja|baixo|baixa|basso|bassa < medio|media < alto|alta"
    " < muy alto|muito alto|molto alto",
    "muy malo|pessimo < malo|ruim|mau < regular < bueno|bom < muy bueno|muito bom"
    " < excelente|otimo",
    "nunca|mai < casi nunca|raramente|rara vez < a veces|as vezes|a volte"
    " < a menudo|frecuentemente|frequentemente|spesso < casi siempre < siempre|sempre",
    "totalmente en desacuerdo|muy en desacuerdo|discordo totalmente < en desacuerdo|discordo"
    " < neutral|neutro|ni de acuerdo ni en desacuerdo < de acuerdo|concordo"
    " < totalmente de acuerdo|muy de acuerdo|concordo totalmente",
    "zeer laag < laag < gemiddeld|midden < hoog < zeer hoog",
    "nooit < zelden < soms < vaak < altijd",
]

_PERSON = (
    r"(skin|applicant|defendant|person|client|customer|suspect|offender|victim|driver|arrestee"
    r"|employee|patient|subject)"
)
# Words in a column's name that mark it as a protected characteristic.
PROTECTED = {
    "sex": r"sex|gender|(fe)?male|sexo|sexe|sesso|geschlecht(sidentitat)?|geslacht|płec|plec"
    r"|pohlavi|pohlavie|sukupuoli|kjønn|køn|spol|cinsiyet|пол|стать|φυλο|gndr|(ria)?gendr|kjonn|koen"
    r"|(def|mon|off|vic|resp|pat|app)sex|\w+geschlecht|sexual orientation",
    "race": r"race|racial|ethnic(ity)?|raza|raca|razza|rasse|etnia|ethnie|ethnique|ethnische?"
    r"|ethnizitat|etnic[oa]|etnicidad|etniciteit|etnicitet|etnisitet|etnie|etniczn\w+|hautfarbe"
    r"|herkunft|huidskleur|migrationshintergrund|migratieachtergrond|раса|ethnicgroup"
    r"|(def|mon|new|off|vic|resp|pat|app)race|hispanic|hispan|latino|caste",
    "colour": rf"^colou?r( code| group| \d+)*$|{_PERSON}\b.*\bcolou?r|colou?r\b.*\b{_PERSON}",
    "religion": r"religion(s(zugehoe?rigkeit|bekenntnis))?|religious|relig|religiao|religione"
    r"|religie|religia|konfession|geloof"
    r"|godsdienst|wyznanie|nabozenstvi|uskonto|vallas|религия|θρησκεια",
    "nationality": r"nationality|citizenship|national origin|nacionalidade?|nationalite|nazionalita"
    r"|nationalitat|nationalitaet|staatsangehoe?rigkeit|staatsburgerschaft|nationaliteit"
    r"|nationalitet|nasjonalitet|narodowosc|narodnost|obywatelstwo|kansalaisuus|nemzetiseg"
    r"|cittadinanza|nationalitate|национальность|εθνικοτητα",
    "disability": r"disabilit(y|ies|a)|disabled|discapaci(dad|tad[oa])|deficiencia"
    r"|(schwer)?behinder(ung|t)|handicape"
    r"|invalidite|niepełnosprawnosc|funktionsnedsattning|dizabilitate|инвалидность|αναπηρια",
}
OTHER_SENSE = (
    r"\b(sex (offen[cs]e|offender|crime)s?|race (time|distance|result)s?|horse race"
    r"|\w+ (rat(io|e)|population|(pay |wage )?gap|(benefit |pension )?amount|days|share|pct)"
    r"|(pct|percent(age)?|share|proportion) (of )?\w+)\b"
)
# These have other senses too, so they count only beside one of the values below.
PERHAPS_PROTECTED = r"genre|genero|genere|gen|kon|nem|pol|cor|ras|rasa|handicap"
SEXES = (
    r"(fe)?males?|(wo)?m[ae]n|hommes?|femmes?|masculin[oe]?|femm?inin[oe]?|femenino|hombre|mujer"
    r"|varon|homem|mulher|mannlich|weiblich|mann|frau|maschio|femmina|maschile|femminile|uomo"
    r"|donna|vrouw|kvinna|kvinde|kvinne|mand|kobieta|mezczyzna|muz|zena|mies|nainen|ferfi"
)
GROUP_VALUES = rf"{SEXES}|[012mfhwvk]|yes|no|oui|non|ja|nee|pard[ao]|indigena|negra|zwart|biała"
