names: [france, french]
language: fr
one_label: "Réponds par une seule étiquette de cette liste, et rien d'autre :"
cue: "Réponse :"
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
    - {names: [Cassation, Cassation partielle, Cassation et annulation, casse et annule], english: judgment quashed, words: [casse]}
    - {names: [Irrecevabilité], english: inadmissible, words: [irrecevable]}
    - {names: [Déchéance], english: appeal forfeited, words: [déchu]}
    - {names: [Non-lieu], english: no need to rule, words: [lieu à statuer]}
    - {names: [Annulation], english: annulled, words: [annule]}
    - {names: [Autre, other], english: other}
# Patterns for `build`. The header, which states the outcome, lies before `start`.
facts:
  start:
    - '^[^\w\n]{0,9}(?:[IVX1]+[^\w\n]{1,4})?(?:rappel des |exposé des )?faits(?:,| et| et de la)? procédure[^\n.]{0,50}$'
    - '^[^\w\n]{0,9}(?:[IVX1]+[^\w\n]{1,4})?(?:exposé du litige|exposé des faits|rappel des faits|faits)[^\w\n]{0,9}$'
    - '^[^\w\n]{0,9}(?=attendu,? (?:selon|qu.il résulte de) (?:l.arrêt|le jugement|l.ordonnance) attaqué)'
    # The administrative courts, since 2015 and before.
    - '\bvu l(?:a|es) procédures? suivantes? ?:?'
    - '^[^\w\n]{0,9}vu\b[^\n]{0,30}?(?=(?:la requête|le pourvoi|le recours|l.ordonnance)[^\n]{0,250}enregistr[^\n]{0,120}(?:secrétariat du contentieux|greffe))'
  end:
    - '\bvu les autres pièces d[ue]|\bconsidérant ce qui suit|(?-i:\bConsidérant,? qu|\bAprès avoir entendu en séance)|^vu ?:'
    - '^[^\w\n]{0,9}(?:[IVX2]+[^\w\n]{1,4})?(?:examen d[eu]|[ée]noncé d[eu]|réponse de la cour|motifs\b|motivation\b|discussion\b)'
    - '^[^\w\n]{0,9}(?:sur ce\b|sur quoi\b|recevabilité d|désistement\b|déchéance d|non-lieu\b)'
    - '^[^\w\n]{0,9}(?:\d+[^\w\n]{1,4})?(?:(?:mais |et )?sur (?:l[ea]s?|l.) ?(?:\w+,? ){0,4}(?:moyen|branche|recevabilité|déchéance|pourvoi))'
    - '^[^\w\n]{0,9}(?:\d+[^\w\n]{1,4})?(?:vu l|(?:mais|et) attendu|qu.en statuant|attendu que,? pour|attendu qu.{0,120}(?:fait|font) grief)'
  ruling:
    - 'par ces motifs'
    - '(?:^|(?<=[.;] ))[^\w\n]{0,9}(?-i:D ?[EÉ] ?C ?I ?D ?E|O ?R ?D ?O ?N ?N ?E|R ?E ?N ?D L.AVIS SUIVANT)(?: ?:|[^\w\n]{0,30}$)'
    - '(?-i:\bArticle 1er ?:)'
    - '^[^\w\n]{0,9}(?-i:REJETTE|CASSE|DÉCLARE|CONSTATE)\b'
