# What all countries share: English wording, and the labels that registries give in English.
# A country's file has the same keys; docs/extending.md describes them.
one_label: "Answer with exactly one label from this list, and nothing else:"
cue: "Answer:"
decoys:
  jfc: [this decision, the decision below, court decision, this judgment]
instructions:
  ctc: Read the court decision below and say which type of court or proceedings it comes from.
  jfc: Read the court document below and say which procedural form it has.
  cop: Below are the facts of a court case, without the ruling. Predict the outcome.
  ccp: Read the court decision below and say which subject area the case belongs to.
  ne: >-
    List the legal provisions that the court decision below cites. Write one provision per line, with the
    article number and the name of the act, as the decision cites them, and nothing else.
labels:
  ctc:
    - {names: [civil], class: civil}
    - {names: [commercial], class: civil}
    - {names: [criminal], class: criminal}
    - {names: [administrative], class: administrative}
  ccp:
    - {names: [civil], class: civil}
    - {names: [contracts, contract], class: civil}
    - {names: [commercial], class: civil}
    - {names: [corporate], class: civil}
    - {names: [property], class: civil}
    - {names: [real estate], class: civil}
    - {names: [housing], class: civil}
    - {names: [land], class: civil}
    - {names: [tort, torts], class: civil}
    - {names: [damages], class: civil}
    - {names: [liability], class: civil}
    - {names: [insurance], class: civil}
    - {names: [consumer], class: civil}
    - {names: [bankruptcy, insolvency], class: civil}
    - {names: [intellectual property], class: civil}
    - {names: [employment, labor, labour], class: civil}
    - {names: [criminal], class: criminal}
    - {names: [family], class: family}
    - {names: [inheritance], class: family}
    - {names: [tax], class: tax}
    - {names: [customs], class: tax}
    - {names: [administrative], class: administrative}
    - {names: [social security], class: administrative}
    - {names: [pension, pensions], class: administrative}
    - {names: [immigration], class: administrative}
