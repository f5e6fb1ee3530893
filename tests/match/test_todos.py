from datetime import date

import pytest

from hippod.match.relation import Claim, Relation, relate, shared_content
from hippod.match.todos import are_one, closes, new_deadline


@pytest.mark.parametrize(
    ("report", "task"),
    [
        ("Wrote the migration script", "Write the migration script by Friday"),
        ("Submitted the report", "Hand in the report"),
        ("The migration script is done", "Write the migration script"),
        ("Renamed the config module", "Rename the config module"),
        ("Updated the README", "Update the README"),
        ("Moved the backups to the NAS", "Move the backups to the NAS"),
        ("Added tests for the parser", "Add tests for the parser"),
        ("Fixed the login bug, all green", "Fix the login bug"),
        ("Called the dentist", "User needs to call the dentist"),
        ("Booked the hotel and paid the deposit", "Pay the deposit"),
        ("The hotel booking is no longer needed", "Book the hotel"),
        ("Wiki cert renewed, good for 90 days", "Renew the certificate for the wiki"),
        ("Habe die Vorschaubilder neu erzeugt", "Vorschaubilder neu erzeugen"),
        ("Bericht abgegeben", "Bericht abgeben"),
        ("Der Nutzer hat die Miete überwiesen", "Miete bis Freitag überweisen"),
        ("Steuererklärung ist erledigt", "Steuererklärung machen"),
        ("Dropped the Redis upgrade", "Upgrade Redis on the staging server"),
        ("Bought the train tickets", "Buy train tickets"),
        ("Spoke to the landlord", "Speak to the landlord"),
        ("Replaced the air filter", "Replace the air filter"),
        ("Cancelled the gym membership", "Cancel the gym membership"),
        ("Das Redis-Upgrade ist gestrichen", "Redis-Upgrade durchführen"),
        ("Vertrag unterschrieben", "Vertrag unterschreiben"),
        ("Redis升级不做了", "升级Redis"),
        ("已提交报告", "提交报告"),
        ("迁移脚本写好了", "写迁移脚本"),
        ("完成了季度报告", "周五前完成季度报告"),
        ("Nightly database backup is set up", "Set up the nightly database backup"),
    ],
)
def test_finished_or_cancelled_work_closes_its_task(report: str, task: str) -> None:
    assert closes(report, task)


@pytest.mark.parametrize(
    ("report", "task"),
    [
        ("Write the migration script", "Write the migration script"),
        ("Reviewed the report", "Hand in the report"),
        ("Did not write the script", "Write the script"),
        ("Started writing the script", "Write the script"),
        ("Wrote half of the script", "Write the script"),
        ("Wrote tests for the script", "Write the script"),
        ("The script will be done tomorrow", "Write the script"),
        ("The trip was not cancelled", "Book the trip"),
        ("The review of the report is done", "Hand in the report"),
        ("Sent the invoice to Anna", "Send the invoice to Tom"),
        ("Paid the rent for May", "Pay the rent for June"),
        ("Merged PR 12", "Merge PR 13"),
        ("Booked the hotel", "Book the hotel and pay the deposit"),
        ("Bericht noch nicht abgegeben", "Bericht abgeben"),
        ("Sent the invoice to Anna, Tom is next", "Send the invoice to Tom"),
        ("Deployed the search service to staging", "Deploy the search service to production"),
        ("Dark mode now has a bug", "Add dark mode"),
        ("新版本的发布说明已写好", "发布新版本"),
        ("Bericht gelesen", "Bericht abgeben"),
        ("报告还没提交", "提交报告"),
        ("审核了报告", "提交报告"),
        ("", ""),
    ],
)
def test_other_or_unfinished_work_leaves_a_task_open(report: str, task: str) -> None:
    assert not closes(report, task)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Send the invoice by Friday", "Send invoice by 2026-11-03", True),
        ("Send the invoice in two weeks", "Send the invoice", True),
        ("Bericht bis zum 20.11. abgeben", "Bericht morgen abgeben", True),
        ("下周二前提交报告", "11月20日提交报告", True),
        ("Send the invoice", "Pay the invoice", False),
        ("Send the invoice to Tom", "Send the invoice to Anna", False),
        ("Pay the March invoice", "Pay the April invoice", False),
        ("Copy photos from the NAS", "Copy photos to the NAS", False),
        ("Keep the old logs", "Make the old logs", False),
        ("Email Tom", "Call Tom", False),
        ("Order the book", "Do not order the book", False),
    ],
)
def test_a_task_stays_the_same_only_when_just_its_date_changes(
    a: str, b: str, expected: bool
) -> None:
    assert are_one(a, b) is are_one(b, a) is expected


def test_shared_content_is_measured_against_the_shorter_text() -> None:
    assert shared_content("Fixed the parser", "Fixed the parser and two flaky tests") == 1
    assert shared_content("Fixed the parser", "Fixed the printer") == 0.5
    assert shared_content("", "Fixed the parser") == 0


@pytest.mark.parametrize(
    ("todo", "news", "relation"),
    [
        ("Hand in the report by March 14", "The report moved to the 18th", Relation.REPLACES),
        ("The essay is due on March 14", "Essay deadline pushed to March 18", Relation.REPLACES),
        ("Bericht bis 14. März abgeben", "Bericht auf den 18. verschoben", Relation.REPLACES),
        ("3月14日前提交报告", "报告推迟到18号", Relation.REPLACES),
        ("Hand in the report by March 14", "Hand in the report by March 18", Relation.REPLACES),
        ("Hand in the report by March 14", "The party moved to the 18th", Relation.DISTINCT),
        ("Pay the dentist bill by March 14", "The dentist moved to the 18th", Relation.DISTINCT),
    ],
)
def test_the_users_deadline_is_replaced_when_it_is_said_to_have_moved(todo, news, relation):
    old = Claim(todo, is_todo=True, due=date(2027, 3, 14), is_users=True)
    assert relate(old, Claim(news, is_todo=True, due=date(2027, 3, 18), is_users=True)) is relation


@pytest.mark.parametrize(
    ("news", "day"),
    [
        ("The report moved to the 18th", date(2027, 3, 18)),
        ("The report moved to the 2nd", date(2027, 4, 2)),
        ("The report moved to May 3", date(2027, 5, 3)),
        ("Bericht auf den 18. verschoben", date(2027, 3, 18)),
        ("报告推迟到18号", date(2027, 3, 18)),
        ("The report moved to the 3rd floor", None),
    ],
)
def test_a_day_without_its_month_is_near_the_former_deadline(news, day):
    assert new_deadline(news, said_on=date(2027, 1, 5), former=date(2027, 3, 14)) == day
