names: [poland, polish]
one_label: "Odpowiedz dokładnie jedną etykietą z tej listy i niczym więcej:"
cue: "Odpowiedź:"
answer_words: [odpowiedź, etykieta, rodzaj, typ, forma]
denials: [nie, ani, zamiast]
hedges: [lub, albo, bądź, czy, może]
clause_words: [ale, lecz, tylko, ponieważ, gdyż, bo]
instructions:
  ctc: Przeczytaj poniższe orzeczenie i określ, jakiego rodzaju sąd lub organ je wydał.
  jfc: Przeczytaj poniższy dokument sądowy i określ jego formę procesową.
  ne: >-
    Wypisz przepisy prawa powołane w poniższym orzeczeniu. Podaj po jednym przepisie w wierszu, w postaci
    „art. <numer> <akt prawny>”, i nic więcej.
labels:
  ctc:
    - names: [sąd powszechny, common]
      english: common court
      class: common
      words: [sąd rejonowy, sąd okręgowy, sąd apelacyjny]
    - names: [sąd powszechny, ordinary]
      english: ordinary court
      class: common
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
    - {names: [uzasadnienie, REASON, REASONS], english: statement of reasons}
