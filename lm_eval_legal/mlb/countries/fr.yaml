names: [france, french]
one_label: "Réponds par une seule étiquette de cette liste, et rien d'autre :"
cue: "Réponse :"
answer_words: [réponse, étiquette, type, forme, solution, issue, catégorie]
denials: [pas, non, ni, aucun, aucune, sans, plutôt, jamais]
hedges: [ou, soit, pourrait]
clause_words: [mais, car, parce, puisque]
decoys:
  cop: [cour de cassation, pourvoi en cassation, moyen de cassation, moyens de cassation]
instructions:
  ctc: Lis la décision de justice ci-dessous et indique quel type de juridiction l'a rendue.
  jfc: Lis le document judiciaire ci-dessous et indique sa forme procédurale.
  cop: Voici les faits d'une affaire, sans le dispositif. Prédis la solution retenue par la juridiction.
  ccp: Lis la décision de justice ci-dessous et indique de quelle matière relève l'affaire.
labels:
  ctc:
    - {names: [Cour de cassation, cc, cassation], english: court of cassation}
    - {names: [Cour d'appel, ca, appel], english: court of appeal}
    - {names: [Tribunal judiciaire, tj], english: court of first instance}
  jfc:
    - {names: [Arrêt], english: judgment of a higher court}
    - {names: [Ordonnance], english: order}
    - {names: [Jugement], english: judgment at first instance}
    - {names: [Avis], english: advisory opinion}
    - {names: [Autre, other], english: other}
  cop:
    - {names: [Rejet], english: appeal dismissed, words: [rejette]}
    - {names: [Cassation, Cassation partielle], english: judgment quashed, words: [casse]}
    - {names: [Irrecevabilité], english: inadmissible, words: [irrecevable]}
    - {names: [Déchéance], english: appeal forfeited, words: [déchu]}
    - {names: [Non-lieu], english: no need to rule, words: [lieu à statuer]}
    - {names: [Annulation], english: annulled, words: [annule]}
    - {names: [Autre, other], english: other}
