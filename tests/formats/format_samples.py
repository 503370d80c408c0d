"""One small model in each format, for tests to vary."""

FIS = """\
[System]
Name='fan'
Type='mamdani'
Version=2.0
NumInputs=2
NumOutputs=1
NumRules=3
AndMethod='min'
OrMethod='max'
ImpMethod='min'
AggMethod='max'
DefuzzMethod='centroid'

[Input1]
Name='heat'
Range=[0 10]
NumMFs=2
MF1='low':'trimf',[-10 0 10]
MF2='high':'trimf',[0 10 20]

[Input2]
Name='damp'
Range=[0 1]
NumMFs=2
MF1='dry':'trapmf',[-2 -1 0.2 0.9]
MF2='wet':'gaussmf',[0.4 1]

[Output1]
Name='speed'
Range=[-4 6]
NumMFs=2
MF1='slow':'trimf',[-5 -2 2]
MF2='fast':'trimf',[0 4 7]

[Rules]
1 1, 1 (1) : 1
2 2, 2 (0.8) : 2
-1 1, 1 (1) : 1
"""
SUGENO = (
    FIS.replace("mamdani", "sugeno")
    .replace("centroid", "wtaver")
    .replace("'trimf',[-5 -2 2]", "'constant',[-2]")
    .replace("'trimf',[0 4 7]", "'linear',[0.3 -1 2]")
)
FLL = """\
Engine: fan
InputVariable: heat
  enabled: true
  range: 0 10
  lock-range: false
  term: low Ramp 10 0
  term: high Ramp 0 10
InputVariable: damp
  range: 0 1
  term: dry Trapezoid -2 -1 0.2 0.9
  term: wet Gaussian 1 0.4
OutputVariable: speed
  range: -4 6
  aggregation: Maximum
  defuzzifier: Centroid 50
  default: nan
  lock-previous: false
  term: slow Triangle -5 -2 2
  term: fast Triangle 0 4 7
OutputVariable: flow
  range: 0 5
  aggregation: none
  defuzzifier: WeightedAverage
  term: little Constant 1
  term: much Linear 0.3 -1 2
RuleBlock: main
  conjunction: Minimum
  disjunction: Maximum
  implication: Minimum
  activation: General
  rule: if heat is low and damp is dry then speed is slow and flow is little
  rule: if heat is high or damp is wet then speed is fast and flow is much with 0.8
  rule: if heat is not low and damp is dry then speed is slow and flow is little
"""
FCL = """\
FUNCTION_BLOCK fan
VAR_INPUT
  a : REAL;
  b : REAL;
END_VAR
VAR_OUTPUT
  y : REAL;
END_VAR
FUZZIFY a
  TERM low := (0, 1) (1, 0);
  TERM high := (0, 0) (1, 1);
END_FUZZIFY
FUZZIFY b
  TERM dry := (0, 1) (1, 0);
  TERM wet := (0, 0) (1, 1);
END_FUZZIFY
DEFUZZIFY y
  TERM off := 0;
  TERM full := 10;
  METHOD : COGS;
  DEFAULT := -1;
END_DEFUZZIFY
RULEBLOCK main
  AND : MIN;
  ACCU : MAX;
  RULE 1 : IF a IS low THEN y IS off;
  RULE 2 : IF a IS high AND b IS wet THEN y IS full;
  RULE 3 : IF b IS dry THEN y IS full WITH 0.5;
END_RULEBLOCK
END_FUNCTION_BLOCK
"""
TEXTS = {"fis": FIS, "fll": FLL, "fcl": FCL}


def changed(text, *pairs):
    """Each old text, followed by the new one for its first occurrence."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text
