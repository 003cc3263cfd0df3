"""The hub's own settings."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from lowtide.api.sign_on import ProtectedUrl
from lowtide.messages.runs import ClusterMode
from lowtide.settings import Settings
from lowtide_hub.admission.submission import ClusterRules
from lowtide_hub.scheduling.timing import GateRules
from lowtide_hub.sign_on.issuers import Issuer, IssuerName, Word


class HubSettings(Settings):
    engine_patience_seconds: float = Field(
        60, ge=0, description="How long an unplanned job waits for a lost decision engine; at most two slots"
    )
    validators: tuple[str, ...] = Field(
        (), description="Your own validators by entry point, and any built-in, in order"
    )
    preparers: tuple[str, ...] = Field((), description="The same for preparers")
    keep_logs_days: float = Field(30, gt=0, le=36500, description="For which an ended job's output is kept")
    keep_events_days: float = Field(90, gt=0, le=36500, description="The same for a job's or an ensemble's history")
    max_outbox_events: int = Field(1_000_000, gt=0, description="Kept for an absent broker; past it, the oldest go")
    max_waiting_jobs: int = Field(200_000, gt=0, description="Past it, a submission is answered with 429")
    max_cluster_size: int = Field(1024, ge=1, le=100_000, description="The most containers in one job")
    image_modes: dict[str, Annotated[tuple[ClusterMode, ...], Field(min_length=1)]] = Field(
        {}, description='The cluster modes that images allow, as in {"legacy/*": ["single-node"]}'
    )
    oidc_issuer: ProtectedUrl | None = Field(None, description="The provider that people sign in with")
    oidc_client_id: Word = Field("lowtide", description="Lowtide's client there")
    oidc_client_secret: SecretStr | None = Field(None, description="Unset, it is a public client")
    oidc_audience: Word | None = Field(None, description="Of its bearer JWTs; unset, the client's id")
    oidc_ca_file: Path | None = Field(None, description="The provider's own CA")
    oidc_scopes: str = Field("", description="Unset, `openid profile email`, and `groups` where it is offered")
    oidc_user_claim: Word = Field("email", description="Names a person; where it is missing, `sub` does")
    oidc_groups_claim: Word = Field("groups", description="Lists a person's groups")
    oidc_admin_groups: tuple[Word, ...] = Field((), description="Their members are admins")
    oidc_auditor_groups: tuple[Word, ...] = Field((), description="Their members read everything, and change nothing")
    oidc_workload_issuers: dict[IssuerName, Issuer] = Field({}, description="Kubernetes clusters and CI, by name")

    @field_validator("oidc_workload_issuers")
    @classmethod
    def _each_issuer_once(cls, issuers: dict[str, Issuer], info: ValidationInfo) -> dict[str, Issuer]:
        stated = [info.data.get("oidc_issuer"), *(each.issuer for each in issuers.values())]
        if twice := next((each for each in stated if stated.count(each) > 1), None):
            raise ValueError(f"repeats the issuer {twice}; state each once, as a JWT is told apart only by its issuer")
        return issuers

    @property
    def oidc_provider(self) -> Issuer | None:
        if not self.oidc_issuer:
            return None
        audience = self.oidc_audience or self.oidc_client_id
        return Issuer(issuer=self.oidc_issuer, audience=audience, ca_file=self.oidc_ca_file)

    @property
    def slot(self) -> timedelta:
        return timedelta(seconds=self.slot_seconds)

    @property
    def gate_rules(self) -> GateRules:
        patience = timedelta(seconds=min(self.engine_patience_seconds, 2 * self.slot_seconds))
        return GateRules(self.slot, self.margin, patience, self.wait_percent_per_hour, self.carbon_price)

    @property
    def cluster_rules(self) -> ClusterRules:
        return ClusterRules(self.max_cluster_size, self.image_modes)
