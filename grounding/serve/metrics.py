"""Prometheus metrics. No label takes its value from a request or a reply."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from grounding.results import Result

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"grounding_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"grounding_{name}", meaning, registry=registry)

        self.requests = counter("requests", "Requests. 499 is a client that left.", "route", "code")
        self.seconds = Histogram(
            "grounding_request_seconds",
            "Time to the last byte.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )
        self.in_flight = gauge("requests_in_flight", "Requests that count against the limit.")
        self.upstream = counter("upstream_calls", "Calls to the upstream.", "outcome")
        self.reloads = counter("inventory_reloads", "Readings of the inventory after the first.", "outcome")
        self.items = gauge("inventory_items", "Active items in the snapshot.")
        self.age = gauge("inventory_age_seconds", "Time since the source last confirmed the snapshot.")
        self._answers = counter("answers", "Checked answers.", "status", "action")
        self._findings = counter("findings", "Faults in drafts, those that were mended too.", "kind")

    def count(self, result: Result) -> None:
        self._answers.labels(result.status, result.action or "none").inc()
        for attempt in result.trace.attempts:
            for finding in attempt.findings:
                self._findings.labels(finding.kind).inc()
