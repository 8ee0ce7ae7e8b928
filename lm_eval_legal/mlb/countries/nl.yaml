names: [netherlands, dutch]
one_label: "Antwoord met precies één label uit deze lijst, en verder niets:"
cue: "Antwoord:"
answer_words: [antwoord, label, soort, vorm, procedure, rechtsgebied]
denials: [niet, geen, noch, nee]
hedges: [of, ofwel, misschien, wellicht]
clause_words: [maar, omdat, want, aangezien]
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
    - {names: [uitspraak], english: judgment, words: [uitspraken]}
    - {names: [conclusie], english: advocate general's opinion}
  ccp:
    - {names: [Civiel recht], english: civil law, class: civil}
    - {names: [Verbintenissenrecht, Civiel recht; Verbintenissenrecht], english: law of obligations, class: civil}
    - {names: [Arbeidsrecht, Civiel recht; Arbeidsrecht], english: employment law, class: civil}
    - {names: [Insolventierecht, Civiel recht; Insolventierecht], english: insolvency law, class: civil}
    - {names: [Ondernemingsrecht, Civiel recht; Ondernemingsrecht], english: company law, class: civil}
    - {names: [Strafrecht], english: criminal law, class: criminal}
    - {names: [Personen- en familierecht, Civiel recht; Personen- en familierecht], english: family law, class: family}
    - {names: [Belastingrecht, Bestuursrecht; Belastingrecht], english: tax law, class: tax}
    - {names: [Bestuursrecht], english: administrative law, class: administrative}
    - {names: [Vreemdelingenrecht, Bestuursrecht; Vreemdelingenrecht], english: immigration law, class: administrative}
    - {names: [Omgevingsrecht, Bestuursrecht; Omgevingsrecht], english: planning law, class: administrative}
    - {names: [Ambtenarenrecht, Bestuursrecht; Ambtenarenrecht], english: civil service law, class: administrative}
    - names: [Socialezekerheidsrecht, Bestuursrecht; Socialezekerheidsrecht]
      english: social security law
      class: administrative
