"""The base of every typed setting."""

from pydantic import BaseModel, ConfigDict


class StrictSettings(BaseModel):
    """Settings that cannot change once hashed into an artifact's key, and that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
