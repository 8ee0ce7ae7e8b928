# The words by which a reply is read, by language. Model-written; no native speaker has reviewed them.
# A * stands for any ending. English words count in every language, because models mix them in.
#
# In a heading over a list:
#   denials   with a word of `fitting`, they reject the list: "Not relevant:"
#   rejected  reject it alone: "Excluded:"
#   aside     mark notes or further options, which lose to any other list
#   answer    announce the answer, and `final` the one that replaces all before it
# In a list: `and` joins its last two names.
# In a sentence about a class, for the languages of the courts:
#   denials        deny a label in their clause, and `without` only the labels after them
#   hedges         only weigh it
#   clause_starts  begin a new clause
#   copulas        stand before the label that a document is said to be
en:
  denials: not never neither nor isn aren doesn don cannot unlikely wrong incorrect
  fitting: relevant* appl* fit* match* suit* pertinent select* chosen includ* use* cited
  rejected: irrelevant exclu* reject* discard* omit* inapplicable unrelated
  aside: >-
    other* additional* further alternative* option* related secondary less candidate* draft explanation* reason*
    justification* rationale analysis note* consider* thought* source* initial preliminary tentative
  answer: answer label* ranking classification conclusion result* outcome category type form prediction
  final: final* corrected revised
  and: and
  without: "no without unlike rather instead"
  hedges: or either maybe perhaps possibly could might whether
  clause_starts: but because since although while which
  copulas: is
bg: {denials: не, fitting: подходящ* относим* приложим* релевант*, rejected: неподходящ* неотносим* изключен* отхвърлен*, aside: друг* допълнител* обяснени* обосновка анализ* бележк* съображени*, answer: отговор резултат* дескриптор*, final: окончател* крае* крайн*, and: и}
cs:
  denials: ne není nejsou nejde nejedná nikoli nikoliv ani
  fitting: relevant* vhodn* použit*
  rejected: nerelevant* nevhodn* vyloučen* vyřazen* zamítnut* nepoužit*
  aside: další* jiné ostatní alternativ* vysvětlen* zdůvodněn* odůvodněn* analýz* poznámk* úvah* zdroj*
  answer: odpověď výsledek deskriptor* označení typ forma druh závěr
  final: konečn* finální* výsledn*
  and: a
  without: bez místo
  hedges: nebo anebo či možná buď
  clause_starts: ale nýbrž protože neboť který kterým které
  copulas: je jde jedná
da: {denials: ikke ingen, fitting: relevant* passende valgt*, rejected: irrelevant* udelukke* fravalgt* afvist*, aside: andre yderligere alternativ* forklaring* begrundelse* analyse* bemærkning* overvejelse*, answer: svar resultat* emneord*, final: endelig*, and: og}
de: {denials: nicht kein keine, fitting: relevant* passend* zutreffend* einschlägig* gewählt* ausgewählt*, rejected: irrelevant* unpassend* ausgeschlossen* verworfen*, aside: weiter* ander* zusätzlich* alternativ* erklärung* erläuterung* begründung* analyse* anmerkung* hinweis* überlegung* kandidat*, answer: antwort ergebnis* schlagwört* rangliste, final: endgültig* endergebnis* abschließend*, and: und}
el: {denials: δεν όχι μη, fitting: συναφ* σχετικ* κατάλληλ*, rejected: άσχετ* αποκλει* απορρι*, aside: άλλ* επιπλέον πρόσθετ* εναλλακτικ* εξήγησ* επεξήγησ* αιτιολ* ανάλυσ* σημειώσ* σκέψ*, answer: απάντηση αποτέλεσμα περιγραφ*, final: τελικ*, and: και}
es: {denials: "no ni", fitting: pertinent* relevant* aplica* adecuad* seleccionad*, rejected: irrelevant* excluid* descartad* rechazad*, aside: otro* otra* adicional* alternativ* explicaci* justificaci* análisis nota* razonamiento* consideraci*, answer: respuesta resultado* descriptor*, final: definitiv*, and: y}
et: {denials: ei mitte pole, fitting: asjakoha* sobi*, rejected: ebaolulis* välistatud mitteasjakoha* asjakohatu*, aside: muud teised täiendav* alternatiiv* selgitus* põhjendus* analüüs* märkus* kaalutlus*, answer: vastus tulemus* märksõn*, final: lõplik*, and: ja}
fi: {denials: ei eivät, fitting: osuv* sovi* sopi* relevant* olennai*, rejected: epäolennai* poissulje* hylät*, aside: muut muita lisä* vaihtoeh* selity* perustelu* analyysi* huomautu* pohdin*, answer: vastaus tulos asiasan*, final: lopullinen lopulliset, and: ja}
fr:
  denials: pas non ni aucun aucune jamais
  fitting: pertinent* applicable* retenu* adapté*
  rejected: exclu* écarté* rejeté*
  aside: autre* supplémentaire* complémentaire* alternative* explication* justification* analyse* remarque* note* raisonnement* réflexion*
  answer: réponse résultat* descripteur* classement étiquette type forme solution issue catégorie
  final: définiti*
  and: et
  without: sans plutôt
  hedges: ou soit pourrait
  clause_starts: mais car parce puisque qui
  copulas: est agit sera
hr: {denials: ne nije nisu, fitting: relevant* važn* primjenjiv* prikladn*, rejected: nerelevant* nevažn* isključen* odbačen*, aside: drugi ostal* dodatn* alternativ* objašnjenj* obrazloženj* analiz* napomen* razmatranj*, answer: odgovor rezultat* deskriptor*, final: konačn*, and: i}
hu: {denials: nem sem, fitting: releváns* megfelelő* illő* fontos*, rejected: irreleváns* kizárt* elvetett*, aside: egyéb további más alternatív* magyarázat* indok* elemzés* megjegyzés* megfontolás*, answer: válasz eredmény* tárgysz*, final: végső végleges*, and: és}
it: {denials: non, fitting: pertinent* rilevant* applicabil* adatt* selezionat*, rejected: irrilevant* esclus* scartat*, aside: altr* ulterior* aggiuntiv* alternativ* spiegazion* motivazion* analisi nota note ragionament* considerazion*, answer: risposta risultat* descrittor* classifica, final: definitiv*, and: e}
lt:
  denials: ne nėra nei
  fitting: tinkam* aktual* susij*
  rejected: netinkam* neaktual* nesusij* atmest*
  aside: kiti kitos papildom* alternatyv* paaiškinim* pagrindim* analiz* pastab* svarstym*
  answer: atsakymas rezultat* deskriptor* žyma tipas rūšis kategorija
  final: galutin*
  and: ir
  without: be vietoj
  hedges: arba ar galbūt
  clause_starts: bet o tačiau nes kadangi kuri kurioje
  copulas: yra tai
lv: {denials: ne nav, fitting: atbilstoš* piemērot* būtisk*, rejected: neatbilstoš* nebūtisk* izslēgt* noraidīt*, aside: citi citas papildu* alternatīv* skaidrojum* paskaidrojum* pamatojum* analīz* piezīm* apsvērum*, answer: atbilde rezultāt* deskriptor*, final: galīg*, and: un}
mt: {denials: mhux mhumiex, fitting: rilevanti applikabbli, rejected: irrilevanti esklu*, aside: oħr* addizzjonali alternattiv* spjegazzjoni ġustifikazzjoni analiżi nota noti, answer: tweġiba riżultat* deskrittur*, final: finali, and: u}
nl:
  denials: niet geen noch nee
  fitting: relevant* passend* toepass* gekozen
  rejected: irrelevant* uitgesloten afgewezen
  aside: andere overige aanvullend* alternatie* uitleg toelichting* motivering* analyse* opmerking* overweging*
  answer: antwoord resultaat trefwoord* label soort vorm procedure rechtsgebied conclusie
  final: definitie* eindantwoord uiteindelijk*
  and: en
  without: zonder
  hedges: of ofwel misschien wellicht
  clause_starts: maar omdat want aangezien waarin
  copulas: is betreft
pl:
  denials: nie ani
  fitting: trafn* istotn* dotycz* pasuj* zastosowani* powołan*
  rejected: nietrafn* nieistotn* odrzuc* wyklucz* pominię*
  aside: inne pozostał* dodatkow* alternatyw* wyjaśnieni* uzasadnieni* analiz* uwag* rozważani* źródł*
  answer: odpowiedź wynik* deskryptor* etykieta rodzaj typ forma
  final: ostateczn* końcow*
  and: i oraz
  without: bez zamiast
  hedges: lub albo bądź czy może
  clause_starts: ale lecz tylko ponieważ gdyż bo który którym które
  copulas: jest to stanowi
pt: {denials: não nem, fitting: pertinent* relevant* aplic* adequad* selecionad*, rejected: irrelevant* excluíd* descartad* rejeitad*, aside: outr* adiciona* alternativ* explicaç* justifica* análise* nota* raciocínio* consideraç*, answer: resposta resultado* descritor*, final: definitiv*, and: e}
ro: {denials: nu nici, fitting: relevan* aplic* potrivi*, rejected: irelevan* nerelevan* exclu* respin*, aside: alți alte suplimentar* alternativ* explicați* justificar* analiz* notă note observați* considerați*, answer: răspuns* rezultat* descriptor*, final: definitiv*, and: și}
sk: {denials: nie, fitting: relevant* vhodn*, rejected: nerelevant* nevhodn* vylúčen* vyraden* zamietnut*, aside: ďalš* iné ostatn* alternatív* vysvetlen* zdôvodnen* odôvodnen* analýz* poznámk* úvah*, answer: odpoveď výsledok deskriptor*, final: konečn* fináln*, and: a}
sl: {denials: ne ni niso, fitting: relevant* ustrezn* pomembn*, rejected: nerelevant* neustrezn* nepomembn* izključen* zavrnjen*, aside: drugi druge ostal* dodatn* alternativ* razlag* pojasnil* utemeljit* analiz* opomb* premislek*, answer: odgovor rezultat* deskriptor*, final: končn*, and: in}
sv: {denials: inte ej inga, fitting: relevant* passande tillämplig* vald*, rejected: irrelevant* uteslut* bortvald* förkastad*, aside: andra övriga ytterligare alternativ* förklaring* motivering* analys* anmärkning* övervägande*, answer: svar resultat* ämnesord*, final: slutlig* slutgiltig*, and: och}
uk:
  denials: не ні
  fitting: застос* стосу* релевант*
  rejected: відхилен* виключен*
  aside: інші додатков* пояснен* обґрунтуван* аналіз* примітк* джерел*
  answer: відповідь мітка тип форма результат категорія висновок
  final: остаточн*
  and: і й та
  without: без замість
  hedges: або чи можливо
  clause_starts: але а оскільки бо яким якою який яка
  copulas: є це
