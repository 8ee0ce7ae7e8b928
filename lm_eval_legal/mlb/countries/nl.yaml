names: [netherlands, dutch]
language: nl
one_label: "Antwoord met precies één label uit deze lijst, en verder niets:"
cue: "Antwoord:"
decoys:
  jfc: [deze uitspraak]
instructions:
  ctc: Lees de onderstaande rechterlijke beslissing en geef aan uit welk soort procedure zij voortkomt.
  jfc: Lees het onderstaande gerechtelijke document en geef aan welke processuele vorm het heeft.
  ccp: Lees de onderstaande rechterlijke beslissing en geef aan tot welk rechtsgebied de zaak behoort.
labels:
  ctc:
    - {names: [Hoger beroep], english: appeal}
    - {names: [Cassatie], english: cassation}
    - {names: [Eerste aanleg - enkelvoudig], english: first instance before one judge, words: [enkelvoudige kamer]}
    - {names: [Eerste aanleg - meervoudig], english: first instance before a panel, words: [meervoudige kamer]}
    - {names: [Kort geding], english: summary proceedings}
    - {names: [Voorlopige voorziening], english: interim relief}
    - {names: [Bodemzaak], english: proceedings on the merits}
    - {names: [Beschikking], english: order on application}
    - {names: [Mondelinge uitspraak], english: oral judgment}
  jfc:
    - {names: [uitspraak], english: judgment, general: true, words: [uitspraken]}
    - {names: [conclusie], english: advocate general's opinion}
  ccp:
    - {names: [Civiel recht], english: civil law, class: civil}
    - {names: [Verbintenissenrecht], english: law of obligations, class: civil}
    - {names: [Arbeidsrecht], english: employment law, class: civil}
    - {names: [Insolventierecht], english: insolvency law, class: civil}
    - {names: [Ondernemingsrecht], english: company law, class: civil}
    - {names: [Strafrecht], english: criminal law, class: criminal}
    - {names: [Personen- en familierecht], english: family law, class: family}
    - {names: [Belastingrecht], english: tax law, class: tax}
    - {names: [Bestuursrecht], english: administrative law, class: administrative}
    - {names: [Vreemdelingenrecht], english: immigration law, class: administrative}
    - {names: [Omgevingsrecht], english: planning law, class: administrative}
    - {names: [Ambtenarenrecht], english: civil service law, class: administrative}
    - names: [Socialezekerheidsrecht]
      english: social security law
      class: administrative
    - {names: [Goederenrecht], english: property law, class: civil}
    - {names: [Burgerlijk procesrecht], english: civil procedure, class: civil}
    - {names: [Aanbestedingsrecht], english: procurement law, class: civil}
    - {names: [Intellectueel-eigendomsrecht], english: intellectual property law, class: civil}
    - {names: [Materieel strafrecht], english: substantive criminal law, class: criminal}
    - {names: [Strafprocesrecht], english: criminal procedure, class: criminal}
    - {names: [Bestuursprocesrecht], english: administrative procedure, class: administrative}
    - {names: [Bestuursstrafrecht], english: administrative penalties, class: administrative}
    - {names: [Europees bestuursrecht], english: European administrative law, class: administrative}
