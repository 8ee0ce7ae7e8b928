# Czech citations. docs/citations.md describes the fields.
written: {article: §, other_article: čl., roman: čl., index: "", number: č., dated: ze dne,
  gazetted: "předpisu č. {} Sb.", treaty: "předpisu č. {} Sb. m. s."}
endings: a e i o u y ou em ím ým ého ému ího ímu ých ích ech ách ami ými ími ům
months: [ledna, února, března, dubna, května, června, července, srpna, září, října, listopadu, prosince]
sub_units:
  - [odst., odstav*, al., paragraph, para.]
  - [písm., písmen~, pís., bod~, point]
  - [vět~, odrážk~, část~]
words:
  article: [§, §§, par., paragraf~, čl., článek, článk~, článcích, art., article, section]
  and: [a, i, nebo, či, resp., popř., jakož i, and]
  chain: [ve spojení s, ve spojení se, ve spoj. s, v spojení s, v návaznosti na, ve vazbě na, za použití,
    s použitím, v souvislosti s, in conjunction with]
  to: [až, do]
  ordinal: [prv~, prvn~, druh~, třet~, čtvrt~, posledn~]
  aside: [a násl., a následující*, an., a n., a contrario, per analogiam, in fine, před středníkem, za středníkem,
    ust., ustanovení*, et seq.]
  unit: [Kč, "%", dnů, let, měsíců, úkon~, ledna, února, března, dubna, května, června, července, srpna, září,
    října, listopadu, prosince]
  filler: [z, ze, k, česk~, of, the, czech]
  same_act: [téhož, téže, tohoto, této, cit., citovan~, uveden~, stejn~]
  country: [ČR, České republiky, ČNR, České národní rady, EU, ES, EHS]
  ignored: [a]
  adjective_ending: [ní, ního, ním, ský, ského, ském, ské, ská, cký, ckého, cké, ový, ového, ové, cí, cího,
    ný, ného]
  title_start: [o, kterým se, kterou se]
  dated: [ze, z, dne, roku, r.]
  number: [č., čís., číslo, no.]
  gazette: [Sb., Sbírky, Coll.]
  treaty_gazette: [Sb. m. s.]
  stop: [ve znění, v platném, v účinném, v rozhodném, dále jen, a o změně, kter~, že, je, jsou, byl~, není,
    se, stanoví, plyne, vyplývá, platí, lze, nelze, může, má, neboť, tak, soud, jako, podle, dle]
kinds:
  zákona: {words: [zákon~, zák., z., ústavní~ zákon~, úst. zák., zákonn~ opatření, předpis~, act],
    is: [gazetted]}
  vyhlášky: {words: [vyhlášk~, vyhlášce, vyhl., decree], is: [issued, gazetted]}
  nařízení vlády: {words: [nařízení~ vlády, nař. vl., nař. vlády, vl. nař., vládní~ nařízení~, NV],
    is: [gazetted]}
  sdělení: {words: [sdělení~], is: [issued, gazetted]}
  usnesení předsednictva: {words: [usnesení~ předsednictva], is: [gazetted]}
  nařízení: {words: [nařízení~, nař.], is: [issued, by_number]}
  směrnice: {words: [směrnic~], is: [issued, by_number]}
  úmluvy: {words: [úmluv~], is: [issued]}
  protokolu: {words: [protokol~], is: [issued, by_number]}
  smlouvy: {words: [smlouv~], is: [issued]}
  zákoníku: {words: [zákoník~], is: [named, gazetted]}
  řádu: {words: [řád~], is: [named, gazetted]}
acts_with_other_marker: [Ústavy, Listiny, úmluvy, protokolu, smlouvy, směrnice, nařízení č., SFEU, GDPR]
former_editions:
  zákona č. 89/2012 Sb.: {1964: zákona č. 40/1964 Sb.}
  zákona č. 262/2006 Sb.: {1965: zákona č. 65/1965 Sb.}
successors:
  zákona č. 40/1964 Sb.: {after: 880, act: zákona č. 89/2012 Sb.}
shared_titles:
  občanský zákoník: [zákona č. 89/2012 Sb., zákona č. 40/1964 Sb.]
  zákoník práce: [zákona č. 262/2006 Sb., zákona č. 65/1965 Sb.]
  stavební zákon: [zákona č. 183/2006 Sb., zákona č. 283/2021 Sb.]
  zákon o spotřebitelském úvěru: [zákona č. 257/2016 Sb., zákona č. 145/2010 Sb.]
  zákon o pojištění odpovědnosti z provozu vozidla: [zákona č. 168/1999 Sb., zákona č. 30/2024 Sb.]
acts:
  zákona č. 89/2012 Sb.: [občanský zákoník, o. z., NOZ, obč. zákoník, nový občanský zákoník, Civil Code]
  zákona č. 40/1964 Sb.: [obč. zák., starý občanský zákoník, SOZ]
  zákona č. 99/1963 Sb.: [občanský soudní řád, o. s. ř., obč. soudní řád, obč. soud. řád,
    Code of Civil Procedure]
  zákona č. 292/2013 Sb.: [zákon o zvláštních řízeních soudních, z. ř. s., z. z. ř. s.]
  zákona č. 40/2009 Sb.: [trestní zákoník, tr. zákoník, TZ, TrZ., Criminal Code]
  zákona č. 140/1961 Sb.: [trestní zákon, tr. zák., tr. zákon]
  zákona č. 141/1961 Sb.: [trestní řád, tr. řád, tr. ř., t. ř., zákon o trestním řízení soudním,
    Code of Criminal Procedure]
  zákona č. 150/2002 Sb.: [soudní řád správní, s. ř. s.]
  zákona č. 500/2004 Sb.: [správní řád, spr. řád, spr. ř., s. ř.]
  zákona č. 280/2009 Sb.: [daňový řád, d. ř., daň. řád]
  zákona č. 262/2006 Sb.: [zákoník práce, zák. práce, ZP, Labour Code]
  zákona č. 65/1965 Sb.: []
  zákona č. 513/1991 Sb.: [obchodní zákoník, obch. zák., obch. zákoník, ObchZ.]
  zákona č. 90/2012 Sb.: [zákon o obchodních korporacích, z. o. k., zákon o obchodních společnostech a družstvech]
  zákona č. 182/2006 Sb.: [insolvenční zákon, IZ, ins. zák., InsZ., zákon o úpadku a způsobech jeho řešení]
  zákona č. 328/1991 Sb.: [zákon o konkursu a vyrovnání, zákon o konkurzu a vyrovnání, ZKV]
  zákona č. 120/2001 Sb.: [exekuční řád, ex. řád, ex. ř., e. ř., zákon o soudních exekutorech a exekuční činnosti]
  zákona č. 358/1992 Sb.: [notářský řád]
  zákona č. 182/1993 Sb.: [zákon o Ústavním soudu, ZÚS, zákon o ÚS]
  zákona č. 6/2002 Sb.: [zákon o soudech a soudcích]
  zákona č. 85/1996 Sb.: [zákon o advokacii]
  zákona č. 549/1991 Sb.: [zákon o soudních poplatcích, ZSOP, ZoSP.]
  zákona č. 82/1998 Sb.: [OdpŠk., zákon o odpovědnosti za škodu způsobenou při výkonu veřejné moci,
    zákon o odpovědnosti státu za škodu]
  zákona č. 94/1963 Sb.: [zákon o rodině]
  zákona č. 91/2012 Sb.: [zákon o mezinárodním právu soukromém, ZMPS]
  zákona č. 216/1994 Sb.: [zákon o rozhodčím řízení]
  zákona č. 257/2016 Sb.: [zákon o spotřebitelském úvěru, ZoSÚ., ZSÚ]
  zákona č. 145/2010 Sb.: []
  zákona č. 30/2024 Sb.: []
  zákona č. 37/2004 Sb.: [zákon o pojistné smlouvě]
  zákona č. 370/2017 Sb.: [zákon o platebním styku]
  zákona č. 72/1994 Sb.: [zákon o vlastnictví bytů, bytový zákon]
  zákona č. 67/2013 Sb.: [zákon o službách, zákon o službách spojených s užíváním bytů]
  zákona č. 582/1991 Sb.: [zákon o organizaci a provádění sociálního zabezpečení]
  zákona č. 634/1992 Sb.: [zákon o ochraně spotřebitele]
  zákona č. 168/1999 Sb.: [zákon o pojištění odpovědnosti z provozu vozidla,
    zákon o pojištění odpovědnosti za újmu způsobenou provozem vozidla]
  zákona č. 348/2005 Sb.: [zákon o rozhlasových a televizních poplatcích]
  zákona č. 127/2005 Sb.: [zákon o elektronických komunikacích]
  zákona č. 458/2000 Sb.: [energetický zákon]
  zákona č. 121/2000 Sb.: [autorský zákon]
  zákona č. 256/2013 Sb.: [katastrální zákon]
  zákona č. 455/1991 Sb.: [živnostenský zákon, zákon o živnostenském podnikání]
  zákona č. 183/2006 Sb.: [starý stavební zákon, zákon o územním plánování a stavebním řádu]
  zákona č. 283/2021 Sb.: [nový stavební zákon]
  zákona č. 128/2000 Sb.: [zákon o obcích, obecní zřízení]
  zákona č. 129/2000 Sb.: [zákon o krajích, krajské zřízení]
  zákona č. 22/2004 Sb.: [zákon o místním referendu]
  zákona č. 565/1990 Sb.: [zákon o místních poplatcích]
  zákona č. 634/2004 Sb.: [zákon o správních poplatcích]
  zákona č. 106/1999 Sb.: [zákon o svobodném přístupu k informacím, informační zákon, InfZ.]
  zákona č. 250/2016 Sb.: [zákon o odpovědnosti za přestupky a řízení o nich, zákon o odpovědnosti za přestupky]
  zákona č. 251/2016 Sb.: [zákon o některých přestupcích]
  zákona č. 200/1990 Sb.: [zákon o přestupcích]
  zákona č. 361/2000 Sb.: [zákon o silničním provozu, zákon o provozu na pozemních komunikacích]
  zákona č. 13/1997 Sb.: [zákon o pozemních komunikacích]
  zákona č. 111/1994 Sb.: [zákon o silniční dopravě]
  zákona č. 266/1994 Sb.: [zákon o dráhách]
  zákona č. 325/1999 Sb.: [zákon o azylu, azylový zákon]
  zákona č. 326/1999 Sb.: [zákon o pobytu cizinců, cizinecký zákon]
  zákona č. 586/1992 Sb.: [zákon o daních z příjmů, zákon o dani z příjmů, ZDP]
  zákona č. 235/2004 Sb.: [zákon o dani z přidané hodnoty, zákon o DPH, ZDPH]
  zákona č. 338/1992 Sb.: [zákon o dani z nemovitých věcí, zákon o dani z nemovitostí]
  zákona č. 337/1992 Sb.: [zákon o správě daní a poplatků]
  zákona č. 563/1991 Sb.: [zákon o účetnictví]
  zákona č. 155/1995 Sb.: [zákon o důchodovém pojištění]
  zákona č. 187/2006 Sb.: [zákon o nemocenském pojištění]
  zákona č. 48/1997 Sb.: [zákon o veřejném zdravotním pojištění]
  zákona č. 372/2011 Sb.: [zákon o zdravotních službách]
  zákona č. 258/2000 Sb.: [zákon o ochraně veřejného zdraví]
  zákona č. 65/2017 Sb.: [zákon o ochraně zdraví před škodlivými účinky návykových látek]
  zákona č. 117/1995 Sb.: [zákon o státní sociální podpoře]
  zákona č. 110/2006 Sb.: [zákon o životním a existenčním minimu]
  zákona č. 111/2006 Sb.: [zákon o pomoci v hmotné nouzi]
  zákona č. 108/2006 Sb.: [zákon o sociálních službách]
  zákona č. 359/1999 Sb.: [zákon o sociálně-právní ochraně dětí]
  zákona č. 435/2004 Sb.: [zákon o zaměstnanosti]
  zákona č. 143/2001 Sb.: [zákon o ochraně hospodářské soutěže, ZOHS]
  zákona č. 134/2016 Sb.: [zákon o zadávání veřejných zakázek, ZZVZ]
  zákona č. 114/1992 Sb.: [zákon o ochraně přírody a krajiny]
  zákona č. 254/2001 Sb.: [vodní zákon]
  zákona č. 289/1995 Sb.: [lesní zákon]
  zákona č. 229/1991 Sb.: [zákon o půdě]
  zákona č. 561/2004 Sb.: [školský zákon]
  zákona č. 111/1998 Sb.: [zákon o vysokých školách]
  zákona č. 273/2008 Sb.: [zákon o Policii]
  zákona č. 218/2003 Sb.: [zákon o soudnictví ve věcech mládeže, ZSM]
  zákona č. 104/2013 Sb.: [zákon o mezinárodní justiční spolupráci ve věcech trestních, ZMJS]
  zákona č. 169/1999 Sb.: [zákon o výkonu trestu odnětí svobody]
  zákona č. 328/1999 Sb.: []
  zákona č. 198/2009 Sb.: [antidiskriminační zákon]
  zákona č. 110/2019 Sb.: [zákon o zpracování osobních údajů]
  zákona č. 101/2000 Sb.: [zákon o ochraně osobních údajů]
  vyhlášky č. 177/1996 Sb.: [advokátní tarif, a. t., adv. tarif,
    vyhláška o odměnách advokátů a náhradách advokátů za poskytování právních služeb]
  vyhlášky č. 254/2015 Sb.: []
  vyhlášky č. 484/2000 Sb.: []
  vyhlášky č. 330/2001 Sb.: [exekutorský tarif]
  nařízení vlády č. 351/2013 Sb.: [nařízení č. 351/2013]
  Ústavy: [ústavní zákon č. 1/1993 Sb., Constitution]
  Listiny základních práv a svobod: [Listina, LZPS, LZPaS., předpis č. 2/1993 Sb.]
  Listiny základních práv Evropské unie: [Listina základních práv EU, Listina EU]
  Úmluvy o ochraně lidských práv a základních svobod: [Úmluva, EÚLP, ECHR, Evropská úmluva,
    Evropská úmluva o lidských právech, Evropská úmluva o ochraně lidských práv,
    Úmluva o ochraně lidských práv, sdělení č. 209/1992 Sb., European Convention on Human Rights]
  Úmluvy o právech dítěte: [sdělení č. 104/1991 Sb.]
  Protokolu č. 1: [Dodatkový protokol]
  SFEU: [Smlouva o fungování Evropské unie, Smlouva o fungování EU]
  GDPR: [nařízení 2016/679, obecné nařízení o ochraně osobních údajů]
