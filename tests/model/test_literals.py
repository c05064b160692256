"""Values compare as XML Schema says."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpreason.model.literals import holds, ill_formed, literal_values
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import XSD
from kpreason.reasoning.builtins import BUILTINS


def coded(*literals):
    terms = Terms()
    return terms, terms.encode('"{1}"^^<{2}{0}>'.format(*literal.split(" ", 1), XSD) for literal in literals)


def passes(builtin, left, right):
    terms, ids = coded(left, right)
    return BUILTINS[builtin](terms, ids[:1], ids[1:])[0]


SAME = """integer +0123456789012345678901234567890 | decimal 123456789012345678901234567890.00
decimal -0.0 | byte 0
decimal .50 | decimal 0.5
double 1e2 | double 100.0
float 0.1 | float 0.100000001
boolean 1 | boolean true
dateTime 2020-01-01T12:00:00.50+02:00 | dateTimeStamp 2020-01-01T10:00:00.5Z
dateTime -0044-03-14T24:00:00 | dateTime -0044-03-15T00:00:00.0
date 2020-01-02+12:00 | date 2020-01-01-12:00
time 24:00:00Z | time 01:00:00+01:00
gYear 2020Z | gYear 2020-00:00
gMonthDay --02-29Z | gMonthDay --02-29+00:00
duration P1Y1DT1.50S | duration P12MT24H1.5S
yearMonthDuration -P0M | dayTimeDuration PT0S
base64Binary YW Jj | base64Binary YWJj"""
DIFFERENT = """integer 123456789012345678901234567890 | integer 123456789012345678901234567891
integer 10 | integer 1
integer 1 | double 1
double 0 | double -0
dateTime 2020-01-01T12:00:00.0000001Z | dateTime 2020-01-01T12:00:00.0000002Z
dateTime 2020-01-01T12:00:00 | dateTime 2020-01-01T12:00:00Z
date 2020-01-01 | dateTime 2020-01-01T00:00:00
date 12020-01-01 | date 2020-01-01
gYear 2020-05:00 | gYear 2020+05:00
gDay ---31 | gDay ---30
gMonth --01 | gMonth --02
time 12:00:00 | time 12:00:01
duration P1M | duration P30D"""


@pytest.mark.parametrize("pair", f"{SAME}\n{DIFFERENT}".splitlines())
def test_equal_and_different_values(pair):
    same = pair in SAME
    assert (passes("kp:sameValue", *pair.split(" | ")), passes("kp:otherValue", *pair.split(" | "))) == (same, not same)


def test_ill_formed_literals():
    bad = "date 2021-02-29|date 1900-02-29|dateTime 2020-01-01T25:00:00|dateTime 2020-01-01|gYear 20"
    bad += "|duration P|duration P1DT"
    bad += "|byte 128|long 9223372036854775808|positiveInteger -0|integer 1.0|integer ٣|boolean True|gMonthDay --02-30"
    good = "date 2000-02-29|date -0004-02-29|long 9223372036854775807|unsignedLong 18446744073709551615|double -INF"
    terms, ids = coded(*bad.split("|"), *good.split("|"), f"nonNegativeInteger {'9' * 50}")
    assert ill_formed(terms).tolist() == ids[: bad.count("|") + 1].tolist()


def test_a_datatype_holds_values_however_they_are_spelt():
    values = literal_values(*coded("decimal 127.0", "integer 128", "decimal 1.5", "date 2020-01-01", "unknown 1"))
    assert holds(values, XSD + "byte").to_list() == [True, False, False, False, None]


@given(st.integers(-(10**30), 10**30), st.integers(-1, 1), st.integers(0, 25))
def test_numbers_are_ordered_exactly(number, step, places):
    left, right = (f"{Decimal(f'{n}e-{places}'):f}" for n in (number, number + step))
    assert passes("math:lessThan", f"decimal {left}", f"decimal {right}") == (step > 0)


@given(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)), st.integers(-840, 840))
def test_moments_agree_with_pythons(local, minutes):
    moment = local.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    values = literal_values(*coded(*(f"dateTime {m.isoformat()}" for m in (moment, moment.astimezone(UTC)))))
    assert values["key"].n_unique() == 1
    assert values["moment"][0] == pytest.approx(moment.timestamp(), abs=1e-3)
