"""Seeded random expressions that are well typed, though not always well formed."""

import random
import re

# A hole is a type between `«` and `»`. `§` is a fresh variable, which `«type§»` may use as an int.
# A multiset's index is bound first, because Dafny 4.11 never checks that it is well formed.
_FORMS = {
    "int": (
        "0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -7 ¦ 0x1e ¦ 1_0 ¦ Seven",
        """«int» + «int» ¦ «int» - «int» ¦ «int» * «int» ¦ «int» / «int» ¦ «int» % «int» ¦ -«int»
        ¦ «real» as int ¦ «real».Floor ¦ «char» as int ¦ «bv8» as int ¦ «Byte» as int
        ¦ |«seq<int>»| ¦ |«string»| ¦ |«set<int>»| ¦ |«multiset<int>»| ¦ |«map<int, int>»|
        ¦ «seq<int>»[«int»] ¦ «map<int, int>»[«int»] ¦ «(int, bool)».0
        ¦ (var § := «int»; «multiset<int>»[§])
        ¦ «List».head ¦ «Shape».Area() ¦ Sum(«List») ¦ Triangle(«int» % 4) ¦ Triangle(«int»)
        ¦ Minus(b := «int», a := «int») ¦ (var § := «int»; «int§») ¦ ((§: int) => «int§»)(«int»)
        ¦ (var Cons(§, _) := «List»; «int§») ¦ (var (§, _) := «(int, bool)»; «int§»)
        ¦ match «List» { case Cons(_, Cons(§, _)) => «int§» case Nil | Cons(_, _) => «int» }
        ¦ match «int» { case 0 | 1 => «int» case -1 => «int» case § => «int§» }
        ¦ match «(int, bool)» { case (§, true) => «int§» case _ => «int» }""",
    ),
    "bool": (
        "true ¦ false",
        """!«bool» ¦ «bool» && «bool» ¦ «bool» || «bool» ¦ «bool» ==> «bool» ¦ «bool» <== «bool»
        ¦ «bool» <== «bool» <== «bool» ¦ «bool» <==> «bool» ¦ && «bool» ¦ || «bool»
        ¦ || «bool» || «bool» ¦ «int» <= «int» < «int» ¦ «int» > «int» == «int» != «int»
        ¦ «real» < «real» ¦ «char» <= «char» ¦ «bv8» > «bv8» ¦ «string» < «string»
        ¦ «seq<int>» <= «seq<int>» ¦ «set<int>» < «set<int>» ¦ «multiset<int>» >= «multiset<int>»
        ¦ «multiset<int>» < «multiset<int>» ¦ «multiset<int>» !! «multiset<int>»
        ¦ «set<int>» !! «set<int>» !! «set<int>» ¦ «int» in «seq<int>» ¦ «int» !in «set<int>»
        ¦ «int» in «multiset<int>» ¦ «int» in «map<int, int>» ¦ «List» == «List» ¦ «List».Cons?
        ¦ «multiset<int>» == «multiset<int>» ¦ «(int, bool)».1
        ¦ forall §: int :: «int» <= § < «int» ==> «int§» > 0 ¦ forall § <- «set<int>» :: «int§» < 2
        ¦ exists §: nat | § < «int» :: § == «int§» ¦ exists § <- «seq<int>» | § > 0 :: «bool§»
        ¦ forall §: int | «int» < § && «int» < § :: § < 0 ¦ exists §: bv8 :: § as int == «int»
        ¦ exists §: int :: «int» >= § > «int» && § in «set<int>»""",
    ),
    "real": (
        "0.0 ¦ 1.0 ¦ 2.5 ¦ -0.25 ¦ 1_0.0",
        """«real» + «real» ¦ «real» - «real» ¦ «real» * «real» ¦ «real» / «real» ¦ -«real»
        ¦ «int» as real ¦ «Ratio» as real ¦ Id(1) as real + Id(1.0) / 2.0""",
    ),
    "char": (
        r"'a' ¦ 'Z' ¦ '\n' ¦ '\0' ¦ '\'' ¦ '\\' ¦ 'é' ¦ '\U{1F6_00}'",
        "«char» + «char» ¦ «char» - «char» ¦ «int» as char ¦ «string»[«int»]",
    ),
    "string": (
        r'"" ¦ "ab" ¦ "\01" ¦ "\t\"\r" ¦ "\\n" ¦ @"a\n""" ¦ "\U{41}😀"',
        "«string» + «string» ¦ [«char»] ¦ «string»[«int»..]",
    ),
    "bv8": (
        "0 as bv8 ¦ 3 as bv8 ¦ 0x80 as bv8 ¦ 255 as bv8",
        """«bv8» + «bv8» ¦ «bv8» - «bv8» ¦ «bv8» * «bv8» ¦ «bv8» / «bv8» ¦ «bv8» % «bv8» ¦ -«bv8»
        ¦ !«bv8» ¦ «bv8» & «bv8» ¦ «bv8» | «bv8» ¦ «bv8» ^ «bv8» ¦ «bv8» << 3 ¦ «bv8» >> «bv8»
        ¦ «int» as bv8 ¦ «bv8» as bv4 as bv8""",
    ),
    "Byte": ("2 as Byte ¦ 200 as Byte", "«int» as Byte ¦ «Byte» / «Byte» ¦ «Byte» + «Byte»"),
    "Ratio": ("0.5 as Ratio ¦ 3.0 as Ratio", "«real» as Ratio ¦ «Ratio» / «Ratio»"),
    "seq<int>": (
        "[1][1..] ¦ [1] ¦ [0, 2] ¦ [3, 1, 1]",
        """[«int», «int»] ¦ «seq<int>» + «seq<int>» ¦ «seq<int>»[..«int»]
        ¦ «seq<int>»[«int»..«int»] ¦ «seq<int>»[«int» := «int»]
        ¦ seq(«int» % 3, (§: int) => «int§»)""",
    ),
    "set<int>": (
        "{1} - {1} ¦ {1} ¦ {0, 2} ¦ {3, 1, 1}",
        """{«int», «int»} ¦ «set<int>» + «set<int>» ¦ «set<int>» - «set<int>»
        ¦ «set<int>» * «set<int>» ¦ «map<int, int>».Keys ¦ «map<int, int>».Values
        ¦ set § <- «seq<int>» | «bool§» ¦ set §: int | § in «set<int>» :: Id(«int§»)""",
    ),
    "multiset<int>": (
        "multiset{1} ¦ multiset{0, 2} ¦ multiset{3, 1, 1}",
        """multiset(«seq<int>») ¦ multiset(«set<int>») ¦ «multiset<int>» + «multiset<int>»
        ¦ «multiset<int>» - «multiset<int>» ¦ «multiset<int>» * «multiset<int>»
        ¦ «multiset<int>»[«int» := «int»]""",
    ),
    "map<int, int>": (
        "map[1 := 2] ¦ map[0 := 1, 2 := 1] ¦ map[1 := 0, 1 := 3]",
        """map[«int» := «int»] ¦ «map<int, int>»[«int» := «int»] ¦ «map<int, int>» - «set<int>»
        ¦ «map<int, int>» + «map<int, int>» ¦ map § <- «set<int>» :: «int§»
        ¦ map §: int | § in «set<int>» :: Id(§ % 2) := «int§»""",
    ),
    "(int, bool)": ("(1, true) ¦ (0, false)", "(«int», «bool»)"),
    "List": (
        "Nil ¦ List.Nil() ¦ Cons(1, Nil) ¦ Cons(2, Cons(3, Nil))",
        "List.Cons(«int», «List») ¦ «List».tail ¦ «List».(head := «int»)",
    ),
    "Shape": ("Dot ¦ Box(2, 3)", "Box(h := «int», w := «int») ¦ «Shape».(h := «int», w := «int»)"),
}
_LEAVES = {type: re.split(r"\s+¦ ", leaves) for type, (leaves, _) in _FORMS.items()}
_COMPOUNDS = {
    type: [*re.split(r"\s+¦ ", forms), f"if «bool» then «{type}» else «{type}»", f"Id(«{type}»)"]
    for type, (_, forms) in _FORMS.items()
}


def expressions(seed, depth):
    """A `(type, text)` for every form, with its holes filled at random down to this depth."""
    chance = random.Random(seed)

    def filled(form, depth, variables):
        fresh = f"v{depth}"

        def part(hole):
            type, scope = hole[1], [*variables, fresh] if hole[2] else variables
            if depth > 1 and chance.random() < 0.5:
                return f"({filled(chance.choice(_COMPOUNDS[type]), depth - 1, scope)})"
            is_variable = type == "int" and scope and chance.random() < 0.6
            return f"({chance.choice(scope if is_variable else _LEAVES[type])})"

        return re.sub("«(.+?)(§?)»", part, form).replace("§", fresh)

    return [(type, filled(form, depth, [])) for type in _FORMS for form in _COMPOUNDS[type]]
