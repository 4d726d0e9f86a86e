"""Kinds of text that clustering engines are known to get wrong: the reported inputs, and others like them."""

import json
import re
from pathlib import Path

import pytest

import sidecar

REPORTED = [
    json.loads(line)
    for line in Path(__file__).with_name("kinds_of_text.jsonl").read_text(encoding="utf-8").splitlines()
]

# For each kind, the labels that we expect, and the titles of their hits between bars.
OTHERS = {
    "CamelCase titles": {
        "Sales Report": "QuarterlySalesReport|SalesReportDraft|SalesReport|NorthSalesReport2024",
        "Safety Audit": "SafetyAuditNotes|PlantSafetyAudit|SafetyAuditV2|HRSafetyAudit",
    },
    "file names with hyphens, spaces and folders": {
        "Tax Return": "tax-return-2023.pdf|C:\\docs\\TaxReturnJoint.docx"
        "|Old tax return.xlsx|scans/tax_return.png",
        "Floor Plan": "floor-plan-attic.pdf|FloorPlanCellar.png|new_floor_plan|garage.floor.plan.jpg",
    },
    "file names that mix spaces and joined words": {
        "Fire Drill": "fire_drill plan (2).docx|FireDrill March.pdf|2024 Fire_Drill photos.zip",
        "Travel Expenses": "Q3_Travel Expenses_final.xlsx|TravelExpenses Rome.pdf|Old travel_expenses.csv",
    },
    "file names of any type": {
        "Site Survey": "site_survey_north.dwg|SiteSurveyPhotos.tar.gz|/srv/share/site_survey.json",
        "User Profile": "UserProfileController.java|edit-user-profile.html|src/user_profile.py",
    },
    "German compounds whose head never stands alone": {
        "Vertrag": "Mietvertrag kündigen|Der Arbeitsvertrag ist befristet|Kaufvertrag für ein Auto",
        "Suppe": "Tomatensuppe mit Basilikum|Schnelle Kürbissuppe|Omas Hühnersuppe",
        "Haus": "Hausbau mit Holz|Ein Haus kaufen|Reihenhaus zu vermieten",
    },
    "a negation after its verb": {
        "Ne fonctionne pas": "Le badge ne fonctionne pas|La clim ne fonctionne pas|Il ne fonctionne pas",
        "Facture": "Une facture en double|Copie de la facture|Facture pour le mois de mai",
    },
    "short stems and base forms in Ukrainian": {
        "Зелений чай": "Зелений чай корисний|Ціна зеленого чаю|Що їсти із зеленим чаєм",
        "Школа": "Нова школа у Львові|Ремонт у школі|Директор школи звільнився|Діти йдуть до школи",
    },
    "German file names": {
        "Mietvertrag": "Mietvertrag_Garage.pdf|Entwurf_Mietvertrag.docx|Mietvertrag_für_die_Wohnung.pdf",
        "Rechnung": "Rechnung_März.pdf|Kopie_der_Rechnung.pdf|Rechnung_Dachdecker.xlsx",
    },
    "letters in headings": {
        "Hepatitis A": "Hepatitis A Vaccine For Travellers|Shellfish Spread Hepatitis A"
        "|Hepatitis A in Schools",
        "Hepatitis B": "Hepatitis B Screening|Living with hepatitis b|Newborns and Hepatitis B",
        "Hepatitis C": "Hepatitis C Cure Rates|Needles spread hepatitis C|Prisons Test for Hepatitis C",
    },
    "digits": {
        "Type 1 Diabetes": "Type 1 diabetes in toddlers|Pumps for type 1 diabetes"
        "|Type 1 diabetes and genes|Cures for type 1 diabetes",
        "Type 2 Diabetes": "Type 2 diabetes and diet|Reversing type 2 diabetes"
        "|Metformin in type 2 diabetes|Type 2 diabetes at work",
    },
    "Spanish letters": {
        "Vitamina A": "La vitamina A y la vista|Exceso de vitamina A|Zanahorias con vitamina A",
        "Vitamina E": "La vitamina E para la piel|Aceites con vitamina E|Dosis de vitamina E",
    },
    "acronyms": {
        "US": "US tariffs rise|Storm nears the US coast|Voters in the US register",
        "CAN": "Sniffing CAN frames|A CAN transceiver failed|Wiring for CAN",
    },
    "German acronyms": {
        "MIT": "Das MIT baut einen Roboter|Studium am MIT|Forscher des MIT und die Batterie",
        "ALS": "Neue Therapie gegen ALS|Leben mit der Diagnose ALS|ALS und die Gene",
    },
    "hyphens without their line ends": {
        "Landwirtschaft": "Die Landwirt- schaft leidet|Geld für die Land-\nwirtschaft"
        "|Landwirtschaft im Wandel",
        "Bibliothek": "Die Biblio-\r\nthek schließt|Lesung in der Bib- liothek|Eine Bibliothek für alle",
    },
    "system logs": {
        "Session Opened": "|".join(
            f"Mar  3 10:0{n}:01 web0{n} [{n}71]: session opened id={n}f3a9c77" for n in range(5)
        ),
        "Session Closed": "|".join(
            f"Mar  3 11:0{n}:01 web0{n} [{n}72]: session closed id={n}e3a9c77" for n in range(5)
        ),
        "Disk Full": "|".join(f"2026-03-02 10:00:0{n},120 ERROR [io-{n}] disk full" for n in range(5)),
    },
    "hashtags in lower case": {
        "Solar Eclipse": "#solareclipse from my roof|RT @sky: The solar eclipse begins|wow #SolarEclipse",
        "Save the Whales": "march at nine #savethewhales|Save the whales today|@sea #Save_the_Whales",
    },
    "Dutch compounds": {
        "Verzekering": "De zorgverzekering wordt duurder|Een reisverzekering voor het gezin"
        "|Verzekering opzeggen",
        "Fiets": "De beste fietshelm van het jaar|Een fietstocht door de duinen|Met de fiets naar het werk",
    },
    "Swedish compounds": {
        "Försäkring": "Bilförsäkring för unga|Vad täcker en hemförsäkring|Teckna försäkring på nätet",
        "Tårta": "Jordgubbstårta till midsommar|Enkel chokladtårta med grädde|Tårta för barn och vuxna",
    },
    "German plurals in compounds": {
        "Wohnung": "Mietwohnungen werden teurer|Die Ferienwohnung am Meer|Wohnung in Berlin gesucht",
        "Schule": "Die Grundschule öffnet|Berufsschulen ohne Lehrer|Schule und Corona",
    },
    "Croatian inflection": {
        "Kreditna kartica": "Kreditna kartica za studente|Kako zatvoriti kreditnu karticu"
        "|Limit na kreditnoj kartici",
        "Električni bicikl": "Električni bicikl za grad|Servis električnog bicikla"
        "|Vožnja električnim biciklom",
    },
    "Bulgarian inflection": {
        "Правителство": "Правителството подаде оставка|Правителство на малцинството"
        "|Три правителства за година",
        "Магистрала": "Магистралата ще бъде затворена|Магистрала до морето|Ремонт на магистралите",
    },
    "Polish cases": {
        "Warszawa": "Pogoda w Warszawie|Korki w Warszawie|Warszawa wybiera prezydenta|Pociąg do Warszawy",
        "Gdańsk": "Port w Gdańsku|Plaże w Gdańsku|Gdańsk świętuje|Lot do Gdańska",
    },
    "Hebrew prefixes": {
        "חינוך": "החינוך בפריפריה|השקעה בחינוך|תקציב לחינוך|חינוך מיוחד",
        "נפט": "הנפט מתייקר|מחסור בנפט|גז ונפט|נפט גולמי",
    },
    "Arabic prefixes": {
        "الصحة": "ميزانية للصحة|الاهتمام بالصحة|الغذاء والصحة",
        "الزراعة": "الزراعة في الصحراء|قروض للزراعة|الري والزراعة",
    },
    "Persian without any space": {
        "راه آهن": "راه آهن سراسری|بلیت راهآهن گران شد|ایستگاه راه‌آهن تبریز|توسعه راه آهن",
        "آلودگی هوا": "آلودگی هوا در تهران|آلودگي هوا و بيماري|کاهش آلودگی هوا",
    },
    "Japanese verb endings": {
        "在庫": "在庫がありません|在庫はまだありますか|在庫を確認しています",
        "電池": "電池がありません|電池を交換してください|電池が膨らんでいます",
    },
    "Korean verb endings": {
        "배송": "배송이 늦어지고 있습니다|배송은 언제 되나요|어제 배송했습니다",
        "환불": "환불을 기다리고 있습니다|환불에 문제가 있습니다|전액 환불됩니다",
    },
    "English negations": {
        "Not Delivered": "Parcel not delivered|My sofa was not delivered|Flowers never delivered",
        "No Signal": "No signal on the monitor|Television shows no signal|Projector: no signal",
    },
    "German negations": {
        "Nicht erhalten": "Paket nicht erhalten|Ich habe die Ware nicht erhalten|Gutschein nicht erhalten",
        "Kein Internet": "Kein Internet seit dem Umzug|Router hat kein Internet|Kein Internet im Keller",
    },
}


def every_topic(topics):
    for topic in topics:
        if not topic.get("other_topics"):
            yield topic
            yield from every_topic(topic.get("clusters", []))


@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["kind"])
def test_a_reported_input(case):
    topics = list(every_topic(sidecar.cluster(case["documents"], query=case["query"]).to_dict()["clusters"]))
    labels, members = [topic["label"] for topic in topics], [set(topic["documents"]) for topic in topics]
    assert labels
    for pattern in case.get("label_must_match", []):
        assert any(re.search(pattern, label) for label in labels), labels
    for pattern in case.get("label_must_not_match", []):
        assert not any(re.search(pattern, label) for label in labels), labels
    for group in map(set, case.get("groups", [])):
        assert any(len(hits & group) >= 0.75 * len(hits | group) for hits in members), labels


@pytest.mark.parametrize("kind", OTHERS)
def test_another_input_of_the_kind(kind):
    expected = {label: set(titles.split("|")) for label, titles in OTHERS[kind].items()}
    documents = [{"id": title, "title": title} for titles in expected.values() for title in sorted(titles)]
    topics = sidecar.cluster(documents).to_dict()["clusters"]
    found = {topic["label"]: set(topic["documents"]) for topic in every_topic(topics)}
    assert {label: found.get(label) for label in expected} == expected, list(found)
