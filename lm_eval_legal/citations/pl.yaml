# Polish citations. docs/citations.md describes the fields.
written: {article: art., point: §, index: "({})", number: nr, dated: z dnia, journal: "Dz.U. {} poz. {}"}
endings: a e i o u y ą ę em om ów ej ym im ego emu ych ich ach ami ymi imi ie ia iu ią iem iej iego
months: [stycznia, lutego, marca, kwietnia, maja, czerwca, lipca, sierpnia, września, października,
  listopada, grudnia]
sub_units:
  - [§, §§, "&", par., paragraf~, ust., ustęp~, paragraph, para.]
  - [pkt., pkt.y, p., punkt~, punkcie, ppkt., point]
  - [lit., liter~, literze, zd., zdani~, tiret, akapit~]
words:
  article: [art., artt., artykuł~, article, articles]
  point: [§, §§, par., paragraf~]
  and: [i, oraz, lub, albo, a także, jak i, jak również, oraz z, i z, and]
  chain: [w zw. z., w zw. ze, w zw., w związku z, w związku ze, w zb. z, w zbiegu z, w powiązaniu z,
    przy zastosowaniu, przy zast., in conjunction with]
  to: [do]
  ordinal: [pierwsz~, drug~, trzec~, czwart~, ostatn~]
  aside: [i nast., i następn~, i n., in fine, in principio, ab initio, a contrario, per analogiam, et seq.]
  index: [ze zn., ze znaczkiem, zn., z ind., z indeksem, ind., indeks]
  unit: [zł, złotych, pln, "%", r., roku, dni, lat, miesięcy, stycznia, lutego, marca, kwietnia, maja, czerwca,
    lipca, sierpnia, września, października, listopada, grudnia]
  filler: [z, ze, przepis~, polsk~, of, the, polish]
  same_act: [tej, tejże, tego, tegoż, sam~, cyt., cytowan~, powołan~, ww., w/w, wyżej, powyższ~, wspomnian~,
    wymienion~]
  wrapper: [ogłoszenia jednolitego tekstu]
  country: [RP, Rzeczypospolitej Polskiej, Rzeczpospolitej Polskiej, UE, WE, EWG]
  ignored: [i, oraz]
  adjective_ending: [skiej, ckiej, skiego, ska, cka, nej, wej, cej, nego, wego, wa, na, ca]
  title_start: [o, w sprawie, ws., w spr.]
  dated: [z, dnia, dn.]
  year: [r., roku, rok]
  number: [nr., numer]
  journal: [Dz.U., Dziennik Ustaw]
  consolidated: [t.j., tekst jedn., tekst jednolity, j.t.]
  item: [poz.]
  stop: [dz.u., t.j., tj., tekst jedn*, ze zm., z późn., dalej, w brzmieniu, któr~, że, iż, jest, są, był~,
    nie, się, stanowi, stanowią, wynika, przewiduje, poprzez, należy, może, ma, gdyż, bowiem, jako, a, zgodnie,
    sąd, orzeczono, orzekł, oddalił, dotyczący, w zakresie w]
kinds:
  ustawy: {words: [ustaw~, ust.]}
  rozporządzenia: {words: [rozporządzeni~, rozp., rozporz.], is: [issued, by_number]}
  dyrektywy: {words: [dyrektyw~], is: [issued, by_number]}
  dekretu: {words: [dekret~, dekrecie], is: [issued]}
  uchwały: {words: [uchwał~], is: [issued, by_number]}
  zarządzenia: {words: [zarządzeni~], is: [issued, by_number]}
  konwencji: {words: [konwencj~], is: [issued]}
  protokołu: {words: [protokoł~, protokół], is: [issued, by_number]}
  traktatu: {words: [traktat~], is: [named]}
  umowy: {words: [umow~], is: [issued]}
  regulaminu: {words: [regulamin~], is: [named]}
  statutu: {words: [statut~], is: [named]}
  kodeksu: {words: [kodeks~], is: [named]}
  prawa: {words: [prawo, prawa, prawie, prawem, pr.], is: [named]}
  karty: {words: [karta, karty], is: [named]}
  przepisów wprowadzających: {words: [przepis~ wprowadzając~], is: [named]}
acts_with_other_marker: [rozporządzenia, uchwały, zarządzenia, regulaminu, statutu]
last_articles: {k.c.: 1088, k.p.c.: 1217, k.p.: 305, k.r.o.: 184, k.s.h.: 633}
former_editions:
  k.k.: {1969: d.k.k., 1932: k.k. z 1932 r.}
  k.p.k.: {1969: d.k.p.k.}
shared_titles:
  p.b.: [Prawa budowlanego, Prawa bankowego]
acts:
  k.c.: [kodeks cywilny, kodeks cyw, kod. cyw., ustawa z 23.04.1964, Dz.U. 1964 poz. 93, Civil Code]
  k.p.c.: [kodeks postępowania cywilnego, kodeks post. cywilnego, kod. post. cyw., ustawa z 17.11.1964,
    Dz.U. 1964 poz. 296, Code of Civil Procedure]
  k.k.: [kodeks karny, Dz.U. 1997 poz. 553, Criminal Code, Penal Code]
  d.k.k.: []
  k.p.k.: [kodeks postępowania karnego, kodeks post. karnego, Dz.U. 1997 poz. 555, Code of Criminal Procedure]
  d.k.p.k.: []
  k.k.w.: [kodeks karny wykonawczy]
  k.k.s.: [kodeks karny skarbowy, Dz.U. 1999 poz. 930, ustawa z 10.09.1999]
  k.w.: [kodeks wykroczeń, ustawa z 20.05.1971]
  k.p.w.: [k.p.s.w., k.p.o.w., kodeks postępowania w sprawach o wykroczenia, ustawa z 24.08.2001]
  k.p.: [kodeks pracy, ustawa z 26.06.1974, Dz.U. 1974 poz. 141, Labour Code, Labor Code]
  k.p.a.: [kodeks postępowania administracyjnego, ustawa z 14.06.1960, Code of Administrative Procedure]
  k.r.o.: [k.r.i.o., k.r.i.op., k.r.op., kodeks rodzinny i opiekuńczy, kodeks rodzinny, ustawa z 25.02.1964,
    Dz.U. 1964 poz. 59]
  k.s.h.: [kodeks spółek handlowych, Dz.U. 2000 poz. 1037, ustawa z 15.09.2000]
  k.h.: [kodeks handlowy]
  Kodeksu wyborczego: [k.wyb., ustawa z 05.01.2011]
  Kodeksu morskiego: [k.m., ustawa z 18.09.2001]
  Konstytucji RP: [Konstytucja, Konst., Dz.U. 1997 poz. 483, Constitution]
  EKPC: [EKPCz., Konwencja, Europejska Konwencja Praw Człowieka, ECHR, European Convention on Human Rights,
    Konwencja o ochronie praw człowieka i podstawowych wolności, Konwencja o ochronie praw człowieka,
    Europejska Konwencja o ochronie praw człowieka i podstawowych wolności,
    Europejska Konwencja o ochronie praw człowieka]
  TFUE: [Traktat o funkcjonowaniu Unii Europejskiej, Traktat o funkcjonowaniu UE]
  TUE: [Traktat o Unii Europejskiej]
  Karty praw podstawowych: [KPP, Karta praw podstawowych Unii Europejskiej]
  MPPOiP.: [Międzynarodowy Pakt Praw Obywatelskich i Politycznych]
  RODO: [rozporządzenie 2016/679, GDPR, ogólne rozporządzenie o ochronie danych]
  p.p.s.a.: [u.p.p.s.a., Prawo o postępowaniu przed sądami administracyjnymi,
    ustawa o postępowaniu przed sądami administracyjnymi, ustawa z 30.08.2002]
  p.u.s.a.: [Prawo o ustroju sądów administracyjnych, ustawa z 25.07.2002]
  p.u.s.p.: [u.s.p., Prawo o ustroju sądów powszechnych, ustawa o ustroju sądów powszechnych, ustawa z 27.07.2001]
  Ordynacji podatkowej: [o.p., ord. pod.]
  Karty Nauczyciela: [Karcie Nauczyciela, k.n., ustawa z 26.01.1982]
  Prawa bankowego: [pr. bank.]
  Prawa budowlanego: [pr. bud., p.b., u.p.b., ustawa z 07.07.1994]
  Prawa zamówień publicznych: [p.z.p., ustawa o zamówieniach publicznych, ustawa z 29.01.2004, ustawa z 11.09.2019]
  Prawa o ruchu drogowym: [p.r.d., p.o.r.d., ustawa o ruchu drogowym, ustawa z 20.06.1997]
  Prawa wekslowego: [pr. weksl., ustawa z 28.04.1936]
  Prawa upadłościowego: [pr. upadł., p.u.n., p.u.i.n., Prawo upadłościowe i naprawcze, ustawa z 28.02.2003]
  Prawa restrukturyzacyjnego: [pr. restr.]
  Prawa spółdzielczego: [pr. spółdz., ustawa z 16.09.1982]
  Prawa energetycznego: [pr. energ., ustawa z 10.04.1997]
  Prawa telekomunikacyjnego: [pr. tel.]
  Prawa prasowego: [pr. pras., ustawa z 26.01.1984]
  Prawa przewozowego: [pr. przew., ustawa z 15.11.1984]
  Prawa wodnego: []
  Prawa oświatowego: []
  Prawa przedsiębiorców: []
  Prawa farmaceutycznego: []
  Prawa geodezyjnego i kartograficznego: []
  Prawa geologicznego i górniczego: []
  Prawa ochrony środowiska: [p.o.ś.]
  Prawa własności przemysłowej: [p.w.p.]
  Prawa o adwokaturze: [ustawa z 26.05.1982]
  Prawa o notariacie: [pr. not., ustawa z 14.02.1991]
  ustawy o prawie autorskim i prawach pokrewnych: [pr. aut., Prawo autorskie, ustawa o prawie autorskim, ustawa z 04.02.1994]
  ustawy o kosztach sądowych w sprawach cywilnych: [u.k.s.c., k.s.c.u., u.o.k.s.w.s.c., ustawa z 28.07.2005,
    ustawa o kosztach w sprawach cywilnych, ustawa o kosztach sądowych]
  ustawy o opłatach w sprawach karnych: [ustawa z 23.06.1973]
  ustawy o emeryturach i rentach z Funduszu Ubezpieczeń Społecznych: [ustawa o emeryturach i rentach z FUS,
    ustawa emerytalna, ustawa o FUS, u.e.r.f.u.s., ustawa z 17.12.1998]
  ustawy o emeryturach pomostowych: []
  ustawy o systemie ubezpieczeń społecznych: [ustawa systemowa, u.s.u.s., s.u.s., ustawa z 13.10.1998,
    ustawa o s.u.s, ustawa o SUS]
  ustawy o świadczeniach pieniężnych z ubezpieczenia społecznego w razie choroby i macierzyństwa:
    [ustawa zasiłkowa, ustawa o świadczeniach pieniężnych z ubezpieczenia społecznego]
  ustawy o ubezpieczeniu społecznym z tytułu wypadków przy pracy i chorób zawodowych: [ustawa wypadkowa]
  ustawy o ubezpieczeniu społecznym rolników: []
  ustawy o ubezpieczeniu społecznym rolników indywidualnych i członków ich rodzin: []
  ustawy o ubezpieczeniach obowiązkowych: [u.u.o., ustawa o ubezpieczeniach obowiązkowych Ubezpieczeniowym
    Funduszu Gwarancyjnym i Polskim Biurze Ubezpieczycieli Komunikacyjnych, ustawa z 22.05.2003]
  ustawy o księgach wieczystych i hipotece: [u.k.w.h., k.w.h., u.k.w.i.h., ustawa z 06.07.1982]
  ustawy o własności lokali: [u.w.l., ustawa z 24.06.1994]
  ustawy o ochronie praw lokatorów: [u.o.p.l.,
    ustawa o ochronie praw lokatorów mieszkaniowym zasobie gminy i o zmianie Kodeksu cywilnego, ustawa z 21.06.2001]
  ustawy o spółdzielniach mieszkaniowych: [u.s.m., ustawa z 15.12.2000]
  ustawy o gospodarce nieruchomościami: [u.g.n., ustawa z 21.08.1997]
  ustawy o kształtowaniu ustroju rolnego: [u.k.u.r., ustawa z 11.04.2003]
  ustawy o planowaniu i zagospodarowaniu przestrzennym: []
  ustawy o kredycie konsumenckim: [u.k.k., ustawa z 12.05.2011]
  ustawy o prawach konsumenta: []
  ustawy o zwalczaniu nieuczciwej konkurencji: [u.z.n.k., z.n.k., ustawa z 16.04.1993]
  ustawy o ochronie konkurencji i konsumentów: [u.o.k.i.k., u.o.k.k.]
  ustawy o przeciwdziałaniu narkomanii: [u.p.n., ustawa z 29.07.2005]
  ustawy o grach hazardowych: [u.g.h., ustawa z 19.11.2009]
  ustawy o podatku od towarów i usług: [u.p.t.u., ustawa o VAT, ustawa VAT, ustawa o podatku VAT, ustawa z 11.03.2004]
  ustawy o podatku dochodowym od osób fizycznych: [u.p.d.o.f., p.d.o.f., ustawa o PIT, ustawa PIT, ustawa z 26.07.1991]
  ustawy o podatku dochodowym od osób prawnych: [u.p.d.o.p., p.d.o.p., ustawa o CIT, ustawa CIT, ustawa z 15.02.1992]
  ustawy o podatku akcyzowym: []
  ustawy o podatkach i opłatach lokalnych: [u.p.o.l.]
  ustawy o finansach publicznych: [u.f.p.]
  ustawy o postępowaniu egzekucyjnym w administracji: [u.p.e.a., ustawa z 17.06.1966]
  ustawy o samorządzie gminnym: [u.s.g., ustawa z 08.03.1990]
  ustawy o pomocy społecznej: [u.p.s., ustawa z 12.03.2004]
  ustawy o świadczeniach rodzinnych: []
  ustawy o dostępie do informacji publicznej: [u.d.i.p.]
  ustawy o drogach publicznych: [u.d.p.]
  ustawy o transporcie drogowym: [u.t.d.]
  ustawy o komornikach sądowych i egzekucji: [u.k.s.e.]
  ustawy o Krajowym Rejestrze Sądowym: [ustawa o KRS]
  ustawy o Trybunale Konstytucyjnym: [ustawa o TK, ustawa z 01.08.1997]
  ustawy o organizacji i trybie postępowania przed Trybunałem Konstytucyjnym: [u.o.t.p.TK.]
  ustawy o Sądzie Najwyższym: [ustawa o SN]
  ustawy o radcach prawnych: []
  ustawy o Policji: []
  rozporządzenia w sprawie opłat za czynności adwokackie: []
  rozporządzenia w sprawie opłat za czynności radców prawnych: []
  Konwencji CMR: [CMR, Konwencja o umowie międzynarodowego przewozu drogowego towarów]
  ustawy covidowej: [ustawa o COVID, ustawa z 02.03.2020, Dz.U. 2020 poz. 374,
    ustawa o szczególnych rozwiązaniach związanych z zapobieganiem przeciwdziałaniem i zwalczaniem COVID]
