names: [czech, czechia, cs]
language: cs
one_label: "Odpověz právě jedním označením z tohoto seznamu a ničím jiným:"
cue: "Odpověď:"
instructions:
  ctc: Přečti si následující soudní rozhodnutí a urči, jaký druh soudu je vydal.
  jfc: Přečti si následující soudní dokument a urči jeho procesní formu.
  ne: >-
    Vypiš právní ustanovení, na která odkazuje následující soudní rozhodnutí. Na každý řádek uveď jedno
    ustanovení ve tvaru „§ <číslo> <právní předpis>“ nebo „čl. <číslo> <právní předpis>“ a nic jiného.
labels:
  ctc:
    - {names: [Ústavní soud, constitutional], english: constitutional court}
    - {names: [Nejvyšší soud, supreme], english: supreme court}
    - names: [Nejvyšší správní soud, supreme_administrative, administrative]
      english: supreme administrative court
      class: administrative
  jfc:
    - {names: [usnesení], english: resolution}
    - {names: [nález], english: constitutional finding}
    - {names: [stanovisko], english: opinion, words: [stanovisku]}
    - {names: [rozsudek], english: judgment, words: [rozsudku]}
