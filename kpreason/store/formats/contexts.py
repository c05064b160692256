"""JSON-LD contexts that a document only names: files beside it, and schema.org's. None is ever fetched."""

import json
import re
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from kpreason.model.errors import InputError, LimitError
from kpreason.model.progress import log
from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD
from kpreason.store.formats.source import MAX_DEPTH, Source

_MAX_IMPORTED = 32  # contexts that one context may lead to
_SCHEMA = "http://schema.org/"
_SCHEMA_ADDRESS = r"(https?://)(www\.)?schema\.org(/(docs/jsonldcontext\.json(ld)?)?)?"
# The properties of schema.org whose values may be a URL, or a date, and may not be plain text.
_LINKS = """acquireLicensePage actionableFeedbackPolicy afterMedia archivedAt associatedDisease beforeMedia
    benefitsSummaryUrl codeRepository colleague colorSwatch constraintProperty contentUrl correctionsPolicy
    discussionUrl diseasePreventionInfo diseaseSpreadStatistics diversityPolicy diversityStaffingReport documentation
    downloadUrl duringMedia embedUrl ethicsPolicy gameLocation gettingTestedInfo hasMap hasMolecularFunction
    healthPlanMarketingUrl image inCodeSet inDefinedTermSet installUrl isBasedOn isBasedOnUrl
    isInvolvedInBiologicalProcess isLocatedInSubcellularLocation isPartOf labelDetails layoutImage license logo
    mainEntityOfPage map maps masthead merchantReturnLink missionCoveragePrioritiesPolicy newsUpdatesAndGuidelines
    noBylinesPolicy originalMediaLink paymentUrl prescribingInfo publicTransportClosuresInfo publishingPrinciples
    quarantineGuidelines relatedLink replyToUrl sameAs schoolClosuresInfo screenshot sdLicense season serviceUrl
    shippingSettingsLink significantLink significantLinks speakable target targetUrl thumbnailUrl tourBookingPage
    trackingUrl travelBans unnamedSourcesPolicy url usageInfo verificationFactCheckingPolicy webFeed"""
_DATES = """applicationDeadline applicationStartDate auditDate availabilityEnds availabilityStarts birthDate commentTime
    dateCreated dateDeleted dateIssued dateModified datePosted datePublished dateRead dateVehicleFirstRegistered
    deathDate dissolutionDate endDate exceptDate expectedArrivalFrom expectedArrivalUntil expires foundingDate
    guidelineDate lastReviewed legislationDate legislationDateVersion merchantReturnDays modelDate orderDate
    paymentDueDate previousStartDate priceValidUntil productionDate purchaseDate releaseDate scheduledPaymentDate
    scheduledTime sdDatePublished startDate uploadDate validFrom validThrough validUntil vehicleModelDate"""
_SCHEMA_CONTEXT = {
    "@vocab": _SCHEMA,
    "id": "@id",
    "type": "@type",
    "schema": _SCHEMA,
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": "http://www.w3.org/2004/02/skos/core#",
    **dict.fromkeys(("dct", "dcterms"), "http://purl.org/dc/terms/"),
    "dc": "http://purl.org/dc/elements/1.1/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "prov": "http://www.w3.org/ns/prov#",
    **{name: {"@type": "@id"} for name in _LINKS.split()},
    **{name: {"@type": _SCHEMA + "Date"} for name in _DATES.split()},
}


def load_json(data: bytes, name: str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise LimitError(f"{name} nests more than {MAX_DEPTH} levels deep.") from None


class Contexts:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[str, list[Any]] = {}

    def inline(self, value: Any, at: str = "", depth: int = 0) -> None:
        """Put each named context in place of its name. `at` names the file that the value is from."""
        if not isinstance(value, dict | list):
            return
        if depth >= MAX_DEPTH:
            raise LimitError(f"{self._source.name} nests more than {MAX_DEPTH} levels deep.")
        if isinstance(value, list) or "@value" not in value:
            for inner in value.values() if isinstance(value, dict) else value:
                self.inline(inner, at, depth + 1)
        if isinstance(value, dict) and "@context" in value:
            value["@context"] = self._spelt_out(value["@context"], at)

    def _spelt_out(self, context: Any, at: str) -> list[Any]:
        parts = []
        for part in context if isinstance(context, list) else [context]:
            if isinstance(part, dict) and isinstance(part.get("@import"), str):
                parts += self._named(urljoin(at, part.pop("@import")))
            parts += self._named(urljoin(at, part)) if isinstance(part, str) else [part]
        if len(parts) > _MAX_IMPORTED:
            raise LimitError(f"{self._source.name}: a @context is made of more than {_MAX_IMPORTED} others.")
        return parts

    def _named(self, reference: str) -> list[Any]:
        if re.fullmatch(_SCHEMA_ADDRESS, reference):
            return [_SCHEMA_CONTEXT]
        if reference not in self._found:
            self._found[reference] = []  # so that a context which names itself ends there
            document = self._read(reference)
            if not isinstance(document, dict) or "@context" not in document:
                raise InputError(self._source.placed(f"the context file {reference} has no @context."))
            self.inline(holder := {"@context": document["@context"]}, reference)
            self._found[reference] = holder["@context"]
        return self._found[reference]

    def _read(self, reference: str) -> Any:
        """A context with an address is looked for under the last part of that address."""
        address = urlsplit(reference)
        is_remote = bool(address.scheme or address.netloc or address.path.startswith("/"))
        path = unquote(address.path)
        path = (path.rstrip("/").rpartition("/")[2] or address.netloc) if is_remote else path
        names = [path] if path.endswith((".jsonld", ".json")) else [f"{path}.jsonld", f"{path}.json"]
        for name in names:
            if "\0" not in name and not name.startswith("/") and (data := self._source.beside(name)) is not None:
                if is_remote:
                    log.warning("%s: reading the context %s from %s beside it.", self._source.name, reference, name)
                return load_json(data, name)
        problem = "is never fetched" if is_remote else "is not there"
        raise InputError(
            self._source.placed(f"the context {reference} {problem}. Save it as {names[0]} beside the file.")
        )
