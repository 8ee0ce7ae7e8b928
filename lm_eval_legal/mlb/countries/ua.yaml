names: [ukraine, ukrainian, uk]
one_label: "Дай відповідь рівно однією міткою з цього списку й більше нічого не пиши:"
cue: "Відповідь:"
answer_words: [відповідь, мітка, тип, форма, результат, категорія]
denials: [не, ні, замість]
hedges: [або, чи, можливо]
clause_words: [але, а, оскільки, бо]
decoys:
  jfc: [судове рішення]
instructions:
  ctc: Прочитай наведене нижче судове рішення та визнач, до якого виду судочинства належить справа.
  jfc: Прочитай наведений нижче судовий документ і визнач його процесуальну форму.
  cop: Нижче наведено обставини судової справи без резолютивної частини. Передбач результат розгляду.
  ccp: Прочитай наведене нижче судове рішення та визнач категорію справи.
  ne: >-
    Випиши норми права, на які посилається наведене нижче судове рішення. Пиши по одній нормі в рядку у
    вигляді «ст. <номер> <назва акта>» і більше нічого.
labels:
  ctc:
    - {names: [цивільна, civil, цивільне, цивільний], english: civil, class: civil, words: [ЦПК]}
    - {names: [господарська, commercial, господарське, господарський], english: commercial, class: civil, words: [ГПК]}
    - {names: [кримінальна, criminal, кримінальне, кримінальний], english: criminal, class: criminal, words: [КПК]}
    - names: [адміністративна, administrative, адміністративне, адміністративний]
      english: administrative
      class: administrative
      words: [КАС]
  jfc:
    - {names: [ухвала, ruling], english: procedural ruling}
    - {names: [постанова, resolution], english: resolution}
    - {names: [рішення, decision], english: decision on the merits}
    - {names: [вирок, sentence, verdict], english: criminal verdict, words: [вироці]}
  cop:
    - {names: [задоволено, granted], english: granted, words: [задовольнити]}
    - names: [частково задоволено, partial, задоволено частково, partially granted, partly granted]
      english: partly granted
      words: [задовольнити частково, частково задовольнити]
    - {names: [відмовлено, denied], english: denied, words: [відмовити, без задоволення]}
    - {names: [закрито, closed, провадження закрито], english: proceedings closed, words: [закрити]}
    - {names: [визнано винним, guilty, винний], english: found guilty, words: [визнати винним, визнати винуватим]}
    - {names: [угоду затверджено, plea_deal, угода], english: plea deal approved, words: [затвердити угоду]}
