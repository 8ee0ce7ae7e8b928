names: [lithuania, lithuanian]
language: lt
one_label: "Atsakyk tiksliai viena žyma iš šio sąrašo ir nieko daugiau nerašyk:"
cue: "Atsakymas:"
instructions:
  ctc: Perskaityk toliau pateiktą teismo procesinį sprendimą ir nustatyk bylos rūšį.
  ccp: Perskaityk toliau pateiktą teismo procesinį sprendimą ir nustatyk bylos kategoriją.
labels:
  ctc:
    - {names: [civilinė byla, civil, civilinė], english: civil case, class: civil, words: [CPK]}
    - {names: [baudžiamoji byla, criminal, baudžiamoji], english: criminal case, class: criminal, words: [baudžiamą, BPK]}
    - {names: [administracinė byla, administrative], english: administrative case, class: administrative}
    - names: [administracinio nusižengimo byla, administracinio teisės pažeidimo byla]
      english: administrative offence case
      class: administrative
      words: [administracinis nusižengimas, ANK]
  ccp:
    - {names: [Prievolių teisė], english: law of obligations, class: civil}
    - {names: [Sutarčių teisė], english: contract law, class: civil}
    - {names: [Daiktinė teisė], english: property law, class: civil}
    - {names: [Civilinis procesas], english: civil procedure, class: civil}
    - {names: [Darbo teisiniai santykiai], english: employment relations, class: civil}
    - {names: [Baudžiamoji teisė], english: criminal law, class: criminal}
    - {names: [Baudžiamasis procesas], english: criminal procedure, class: criminal}
    - {names: [Šeimos teisiniai santykiai, Šeimos teisė], english: family relations, class: family}
    - {names: [Mokestiniai teisiniai santykiai], english: tax relations, class: tax}
    - {names: [Administracinis procesas], english: administrative procedure, class: administrative}
