"""What each format calls the language's families, norms and methods. Both directions read these tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Value = TypeVar("Value")


class Shape(NamedTuple):
    """`order` gives, for each of the file's numbers in turn, its place among the family's."""

    family: str
    name: str
    order: tuple[int, ...]

    def read(self, numbers: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(numbers[self.order.index(place)] for place in range(len(self.order)))

    def write(self, numbers: Sequence[float]) -> list[float]:
        return [numbers[place] for place in self.order]


def _shapes(*rows: str) -> list[Shape]:
    return [Shape(family, name, tuple(map(int, order))) for family, name, order in map(str.split, rows)]


MATLAB_SHAPES = _shapes(
    "triangle trimf 012", "trapezoid trapmf 0123", "gaussian gaussmf 10", "gaussian2 gauss2mf 1032",
    "bell gbellmf 120", "sigmoid sigmf 10", "sigmoid_difference dsigmf 1032", "sigmoid_product psigmf 1032",
    "s_shape smf 01", "z_shape zmf 01", "pi_shape pimf 0123",
)  # fmt: skip
RECENT_MATLAB_SHAPES = _shapes("rising linsmf 01", "falling linzmf 01")  # read only, as older releases lack them
FUZZYLITE_FIS_SHAPES = _shapes(
    "ramp rampmf 01", "rectangle rectmf 01", "concave concavemf 01", "cosine cosinemf 01", "spike spikemf 01",
    "binary binarymf 01",
)  # fmt: skip
FUZZYLITE_SHAPES = _shapes(
    "triangle Triangle 012", "trapezoid Trapezoid 0123", "gaussian Gaussian 01", "gaussian2 GaussianProduct 0123",
    "bell Bell 012", "sigmoid Sigmoid 01", "sigmoid_difference SigmoidDifference 0132",
    "sigmoid_product SigmoidProduct 0132", "s_shape SShape 01", "z_shape ZShape 01", "pi_shape PiShape 0123",
    "ramp Ramp 01", "rectangle Rectangle 01", "concave Concave 01", "cosine Cosine 01", "spike Spike 01",
    "binary Binary 01",
)  # fmt: skip
FUZZYLITE_8_SHAPES = _shapes("semi_ellipse SemiEllipse 01", "arc Arc 01")
JFUZZYLOGIC_SHAPES = _shapes(
    "triangle TRIAN 012", "trapezoid TRAPE 0123", "gaussian GAUSS 01", "gaussian2 GAUSS2 0123", "bell GBELL 120",
    "sigmoid SIGM 10", "clipped_sigmoid_difference DSIGM 1032", "half_cosine COSINE 10",
)  # fmt: skip


def _columns(*rows: str) -> list[dict[str, str]]:
    """From rows that begin with the language's name: a mapping for each later column. A dash is a gap."""
    ours, *columns = zip(*map(str.split, rows), strict=True)
    return [{name: cell for name, cell in zip(ours, column, strict=True) if cell != "-"} for column in columns]


_NORMS = _columns(
    "min                 min     min                 min                 Minimum            MIN           MIN",
    "product             prod    prod                prod                AlgebraicProduct   PROD          PROD",
    "bounded_difference  -       bounded_difference  bounded_difference  BoundedDifference  BDIF          BDIF",
    "einstein_product    -       einstein_product    einstein_product    EinsteinProduct    EPROD         -",
    "hamacher_product    -       hamacher_product    hamacher_product    HamacherProduct    HPROD         HAMACHER",
    "drastic_product     -       drastic_product     drastic_product     DrasticProduct     DPROD         DMIN",
    "nilpotent_min       -       -                   nilpotent_minimum   NilpotentMinimum   NMIN          NIPMIN",
    "max                 max     max                 max                 Maximum            MAX           MAX",
    "probabilistic_sum   probor  algebraic_sum       probor              AlgebraicSum       ASUM          ASUM",
    "bounded_sum         -       bounded_sum         bounded_sum         BoundedSum         BSUM          BSUM",
    "sum                 sum     sum                 sum                 UnboundedSum       UnboundedSum  SUM",
    "einstein_sum        -       einstein_sum        einstein_sum        EinsteinSum        ESUM          EINSTEIN",
    "hamacher_sum        -       hamacher_sum        hamacher_sum        HamacherSum        HSUM          -",
    "drastic_sum         -       drastic_sum         drastic_sum         DrasticSum         DSUM          DMAX",
    "nilpotent_max       -       -                   nilpotent_maximum   NilpotentMaximum   NMAX          NIPMAX",
)
MATLAB_NORMS, OCTAVE_NORMS, FUZZYLITE_FIS_NORMS, FLL_NORMS, FUZZYLITE_FCL_NORMS, JFUZZYLOGIC_NORMS = _NORMS
IEC_NORMS = {norm: JFUZZYLOGIC_NORMS[norm] for norm in (*MATLAB_NORMS, "bounded_difference", "bounded_sum")}
IEC_NORMS["sum"] = "NSUM"  # which scales the sum, and so changes no result
# What giving only one of AND and OR implies in FCL. jFuzzyLogic pairs Hamacher's product with Einstein's sum.
DUALS = {
    "min": "max", "product": "probabilistic_sum", "bounded_difference": "bounded_sum",
    "drastic_product": "drastic_sum", "nilpotent_min": "nilpotent_max", "hamacher_product": "einstein_sum",
}  # fmt: skip

_METHODS = _columns(
    "centroid          centroid  Centroid           COG",
    "bisector          bisector  Bisector           COA",
    "mean_of_max       mom       MeanOfMaximum      MM",
    "smallest_of_max   som       SmallestOfMaximum  LM",
    "largest_of_max    lom       LargestOfMaximum   RM",
    "weighted_average  wtaver    WeightedAverage    COGS",
    "weighted_sum      wtsum     WeightedSum        COGSS",
)
FIS_METHODS, FLL_METHODS, FCL_METHODS = _METHODS

# fuzzylite's `extremely` is not the cube.
HEDGES = {"not": "not", "very": "very", "somewhat": "somewhat", "seldom": "seldom", "intensely": "extremely"}
# The hundredths of a term's index in a .fis rule.
FUZZYLITE_FRACTIONS = {1: ("seldom",), 5: ("somewhat",), 20: ("very",), 30: ("intensely",), 40: ("very", "very")}
ANY_FRACTION = 99
# fuzzylite's functions of two arguments.
BINARY_FUNCTIONS = {
    "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "eq": "==", "neq": "!=", "min": "min", "max": "max", "pow": "^",
}  # fmt: skip


def key(name: str) -> str:
    """Keywords are compared in any letter case."""
    return name.casefold()


def backwards(*tables: Mapping[str, str]) -> dict[str, str]:
    return {key(theirs): ours for table in tables for ours, theirs in table.items()}


def by_name(shapes: Iterable[Shape]) -> dict[str, Shape]:
    return {key(shape.name): shape for shape in shapes}


def by_family(shapes: Iterable[Shape]) -> dict[str, Shape]:
    return {shape.family: shape for shape in shapes}


# No two tools use one name for different things, so a reader takes them all.
NORMS = backwards(*_NORMS) | {"algebraic_product": "product"}
NORMS |= dict.fromkeys(("normalizedsum", "normalized_sum", "nsum"), "bounded_sum")
METHODS = backwards(*_METHODS) | {"cogf": "weighted_average"}
