names: [poland, polish]
language: pl
one_label: "Odpowiedz dokładnie jedną etykietą z tej listy i niczym więcej:"
cue: "Odpowiedź:"
instructions:
  ctc: Przeczytaj poniższe orzeczenie i określ, jakiego rodzaju sąd lub organ je wydał.
  jfc: Przeczytaj poniższy dokument sądowy i określ jego formę procesową.
  ne: >-
    Podaj główną podstawę prawną poniższego orzeczenia, czyli tylko te przepisy, na których sąd oparł
    rozstrzygnięcie co do istoty sprawy. Zwykle jest to od jednego do trzech przepisów. Podaj po jednym przepisie
    w wierszu, w postaci „art. <numer> <akt prawny>” albo „§ <numer> <akt prawny>”, i nic więcej.
# The registry's gold is the main legal basis, not every citation.
english_instructions:
  ne: >-
    Give the main legal basis of the court decision below: only the provisions on which the court decided the
    merits, usually one to three. Write one provision per line, with the article or section number and the name
    of the act, and nothing else.
labels:
  ctc:
    - names: [sąd powszechny, common, ordinary, ordinary court]
      english: common court
      class: common
      one_class: true
      words: [sąd rejonowy, sąd okręgowy, sąd apelacyjny]
    - names: [sąd administracyjny, administrative, Naczelny Sąd Administracyjny, wojewódzki sąd administracyjny]
      english: administrative court
      class: administrative
      words: [NSA, WSA]
    - {names: [Sąd Najwyższy, supreme], english: supreme court, words: [SN]}
    - names: [Trybunał Konstytucyjny, constitutional, constitutional_tribunal]
      english: constitutional tribunal
      words: [TK]
    - names: [Krajowa Izba Odwoławcza, appeal_chamber, national_appeal_chamber, KIO]
      english: national appeal chamber
      words: [izba odwoławcza, izbie odwoławczej]
  jfc:
    - {names: [wyrok, SENTENCE], english: judgment}
    - {names: [postanowienie, DECISION], english: procedural decision, words: [postanawia]}
    - {names: [uchwała, RESOLUTION], english: resolution, words: [uchwale]}
    - {names: [zarządzenie, REGULATION], english: presiding judge's order}
    - {names: [uzasadnienie, REASON, REASONS], english: statement of reasons, one_class: true}
