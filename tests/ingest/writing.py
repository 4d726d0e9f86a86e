"""Files of each format, for the tests and the benchmark of the commands."""

import io
from datetime import datetime
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx

SAMPLES = Path(__file__).parent / "samples"
MOMENT = datetime(2026, 1, 31, 9, 30)


def message(subject, body, **headers):
    mail = EmailMessage()
    usual = {"From": "Ann Lee <ann@a.example>", "Date": "Sat, 31 Jan 2026 09:30:00 +0100", "Subject": subject}
    for name, value in (usual | headers).items():
        mail[name] = value
    if body is not None:
        mail.set_content(body)
    return mail


def mbox(*messages):
    return b"".join(b"From ann@a.example Sat Jan 31 09:30:00 2026\n%b\n" % bytes(each) for each in messages)


def pdf(*pages, info="", trailer="", heading_size=10):
    """Each page is its lines of Latin text, or None for a picture."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        f"<< {info} >>",
    ]
    for lines in pages:
        shown = " ".join(f"<{line.encode('cp1252', 'replace').hex()}> Tj /F 10 Tf T*" for line in lines or ())
        picture = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
        content = picture if lines is None else f"BT /F {heading_size} Tf 12 TL 40 750 Td {shown} ET"
        resources = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    text, offsets = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, start=1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{offsets}"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {trailer} >>\nstartxref\n{len(text)}"
    return f"{text}{table}{end}\n%%EOF\n".encode("latin-1")


def encrypted_pdf():
    """Its keys fit no empty password, which is all that a reader can tell."""
    keys = f"/O <{'1a' * 32}> /U <{'2b' * 32}>"
    return pdf(["Secret"], trailer=f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {keys} >>")


def word(title, *paragraphs):
    document = docx.Document()
    if title:
        document.add_heading(title, 0)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return document


def slides(*titles_and_texts):
    deck = pptx.Presentation()
    for title, text in titles_and_texts:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    return deck


def saved(office_file):
    office_file.core_properties.author, office_file.core_properties.modified = "Ann Lee", MOMENT
    office_file.save(file := io.BytesIO())
    return file.getvalue()


def as_xlsx(merge=None, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def write_folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    return root
