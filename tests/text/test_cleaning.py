import pytest

from sidecar.text.cleaning.markup import plain_text
from tests.text.reading import words_left

OUTLOOK = """I agree with the swap.

 -----Original Message-----
From: \tJones, Tana
Sent:\tMonday, October 22, 2001 9:12 AM
To:\tLee, Sara; Taylor, Mark E (Legal); Heard, Marie
Subject:\tFW: Master Agreement.
Importance:\tHigh

Could you look at the annex?"""
NOTES = """Please see the model.

---------------------- Forwarded by Ann Lee/HOU/ACME on 04/24/2000
09:05 AM ---------------------------

\tSusan J Mara
\t03/12/2001 10:00 AM
\t\t To: Jeff Ray/NA/Acme@Acme, James D
Steffes/NA/Acme@Acme
\t\t cc:
\t\t Subject: Re: Hearing.

They will vote tomorrow."""
GERMAN = """Der Drucker ist kaputt.

Von: Meier, Anna <anna@example.org>
Gesendet: Montag, 3. März 2025 09:12
An: Müller, Hans
Betreff: AW: Papierstau."""
UNLISTED_LANGUAGE = """Barua imefika salama.

Kutoka: Juma <juma@example.org>
Imetumwa: 3 Machi 2025 9:12
Kwa: Asha
Mada: Ankara"""


@pytest.mark.parametrize(
    ("mail", "expected"),
    [
        (OUTLOOK, "I agree with the swap . Master Agreement . Could you look at the annex"),
        (NOTES, "Please see the model . Hearing . They will vote tomorrow"),
        (GERMAN, "Der Drucker ist kaputt . Papierstau"),
        (UNLISTED_LANGUAGE, "Barua imefika salama . Ankara"),
        ("好的。\n\n发件人：张三\n发送时间：2025年3月3日 9:12\n主题：回复：预算", "好的 . 预算"),
        ("It works.\n\nOn Tue, Mar 4, 2025 at 10:01 AM Ann wrote:\n> Try it.", "It works . Try it"),
        ("Perdu.\n\nLe mar. 4 mars 2025 à 10:01, Zoé <z@example.org> a écrit :\n> Où ?", "Perdu . Où"),
        ("In article <1@x.edu> ann@x.edu (Ann Lee) writes:\n>Why so?", "Why so"),
        ("Анна пишет:\n> Почему?", "Почему"),
    ],
)
def test_headers_and_attributions_go_with_or_without_line_breaks(mail, expected):
    assert words_left(mail) == expected
    assert words_left(" ".join(mail.split())).replace("High ", "") == expected


@pytest.mark.parametrize(
    ("mail", "expected"),
    [
        ("Dear Ms Lee,\n\nThe lift is stuck.\n\nKind regards,\nTom Ray\nHead of Sales", "The lift is stuck"),
        ("Es klemmt schon wieder.\n\nMit freundlichen Grüßen\nHans Müller", "Es klemmt schon wieder"),
        ("The lift is stuck.\n-- \nLife is short, and so is this motto of mine.", "The lift is stuck"),
        (
            "It is stuck.\n\nTom Ray\nAcme Corp.\n713-555-0100\n\nIt moved again.",
            "It is stuck . It moved again",
        ),
        ("> a quoted line that is\n> wrapped here.", "a quoted line that is wrapped here"),
        ("The lift is stuck.=20\nIt has been so for ag=\nes.", "The lift is stuck . It has been so for ages"),
    ],
)
def test_greetings_signatures_and_the_marks_of_transport_go(mail, expected):
    assert words_left(mail) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Date: 3 March\nProduct: Blender\nProblem: The jug arrived cracked",
        "We need these for the office:\nToner\nPaper",
        "There is something wrong with the new\nLaptop Battery",
        "It fails when I log in.\n\nError 500: Internal Server Error",
        "It fails when I log in.\n\nNullPointerException in Checkout",
        "This is a very good blender.\n\n- Glass jug\n- Steel blades",
        "The server crashed with this error:\nout of memory",
        "In her long ruling on the merger the judge wrote: it must not go ahead.",
        "Printer broken\nToner low",
        "Jaguar (animal) - a big cat",
        "By Christmas Eve, the snow fell.",
        'He said "never again"\n> and left',
        "pre- and post-war",
    ],
)
def test_text_that_only_looks_like_a_frame_keeps_every_word(text):
    letters = [character for character in text if character.isalnum()]
    assert [character for character in words_left(text) if character.isalnum()] == letters


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Re: Re[2]: AW: Fwd: Budget (was: Re: Plan)", "Budget . Plan"),
        ("回复：预算", "预算"),
        ("SQL: joins", "SQL . joins"),
        ("RT @desk: Storm warning", "Storm warning"),
    ],
)
def test_prefixes_of_titles(title, expected):
    assert words_left(title, title=True) == expected


@pytest.mark.parametrize(
    "opening",
    [
        "WASHINGTON (Reuters) - ",
        "Berlin (dpa) – ",
        "LONDON — ",
        "By Jane Doe and Tim Roe\n",
        "Von Eva Roth | ",
    ],
)
def test_bylines_and_datelines_go(opening):
    assert words_left(opening + "Stocks fell.") == "Stocks fell"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2026-03-02T16:48:58Z INFO worker-1 [req-e873] container 4283fefc63f0 started", "container started"),
        ("Mar  3 10:00:01 web01 sshd[1234]: Failed password", "sshd . Failed password"),
        ("ERROR 2026-03-02 10:00:01,123 ORA-00942 in job=17", "ORA-00942 in"),
        ('10.0.0.1 - - [03/Mar/2025:10:00:01 +0000] "GET /orders" 404 12', "GET . orders 404"),
    ],
)
def test_a_log_line_keeps_its_message(line, expected):
    assert words_left(line) == words_left(line, title=True) == expected


@pytest.mark.parametrize(
    "html",
    [
        'ant: normal; font-family: Arial">Hello <b>you</b>',
        'Hello you <span style="font-variant:no',
        "Hello you <style>td{font-variant:nor",
        "nt:small-caps} </style>Hello you</p",
        "p.Note, li.Note {margin:0in; font-size:11.0pt;} .red{color:red} Hello you",
        "font-variant: normal; line-height: 12px; Hello you",
    ],
)
def test_markup_goes_even_where_the_text_was_cut_inside_it(html):
    assert words_left(html) == "Hello you"


def test_a_sentence_with_a_time_and_a_colon_is_no_attribution():
    assert "server crashed" in words_left("At 10:30 the server crashed with this error:\nout of memory")


def test_prose_that_mentions_a_script_element_keeps_its_rest():
    assert words_left("Add a <script> at the end of the page.") == "Add a . at the end of the page"


def test_plain_text_is_one_line_without_markup():
    assert plain_text("<h1>Fish &amp;amp; <em>chip</em>s</h1>\n\nList<String>") == "Fish & chips List<String>"


@pytest.mark.parametrize(
    "line",
    [
        "<34>1 2026-03-01T10:15:01.003Z pump 7 switched off",
        'time="2026-03-01T10:15:01Z" level=info msg="pump 7 switched off" trace=9f3a1b2c',
        '{"ts":"2026-03-01T10:15:01Z","level":"warn","msg":"pump 7 switched off"}',
        "[  212.104456] pump 7 switched off",
        "1772512123.456 WARN pump 512 switched off",
        "INFO worker-3 [req-9f3a] pump 7 switched off",
        "3/1/2026 9:15:01 PM INFO pump 7 switched off",
        "20260301T101501Z INFO pump 7 switched off",
        "2026-03-01 10:15 WARN pump 7 switched off",
        "2026-03-01T10:15:01+01:00 debug pump 7 was switched off",
    ],
)
def test_a_log_line_of_any_format_is_its_message_and_its_state_counts(line):
    assert words_left(line) == "pump switched OFF"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi Bob, it jammed again. Best regards, Ann Lee Acme Corp. Phone: 713-555-0134", "it jammed again"),
        ("Ann - Is it signed? Carl -----Original Message----- It is ready.", "Is it signed . It is ready"),
        ("Mark, Here are the trades (not the sales.) Ann", "Here are the trades . not the sales"),
        ("Ann\n555-0134\n----- Forwarded by Ann Lee -----\nAcme Corp.\nTo: Bob\nSubject: Rates", "Rates"),
        ("Ann -\n\nIs it signed?\n\nCarl", "Is it signed"),
        ("Bob Stone@ACME\nSent by: Mary Jones@ACME\n12/13/2000 08:22 AM\nTo: All\nSubject: Party", "Party"),
        (
            "From: a@example.org\nSubject: Rates\nMime-Version: 1.0\nX-Folder: Sent\n\nThey rose.",
            "Rates . They rose",
        ),
        ("The Califor=\nnia govern=\nor agreed.", "The California governor agreed"),
        ("Sie steigt. Wien/Graz – Die Miete wird teurer.", "Sie steigt . Die Miete wird teurer"),
        ("AP - The Senate voted.", "The Senate voted"),
        ("Der Bundes\u2010\ntag", "Der Bundestag"),
    ],
)
def test_more_that_is_no_subject(text, expected):
    assert words_left(text) == expected


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Login fails for ann@example.org with this error:\nAccount locked", "Login fails"),
        ("It drops every hour.\nWindows Defender Firewall\nCisco AnyConnect", "Firewall"),
        ("It is broken. Please call 713-555-0134 about the refund for my blender", "blender"),
        ("Paris, France is full in May.", "Paris"),
        ("Agenda: Gas Prices -----Original Message----- From: Ann To: Bob Subject: Monday", "Gas Prices"),
        ("ERROR: port 8080 is in use", "port 8080 is in use"),
    ],
)
def test_a_subject_that_looks_like_none_stays(text, subject):
    assert subject in words_left(text)
