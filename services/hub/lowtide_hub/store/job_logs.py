"""The ends of ended runs' output."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.messages.runs import LOG_TAIL_BYTES, Run
from lowtide.store.database import insert
from lowtide_hub.store.schema import job_logs


async def keep_logs(connection: AsyncConnection, job_id: str, run: Run, text: str) -> None:
    row = {"job_id": job_id, "attempt": run.attempt, "output": text.encode(errors="replace")[-LOG_TAIL_BYTES:]}
    await connection.execute(insert(connection, job_logs).on_conflict_do_nothing(), row)


async def kept_logs(connection: AsyncConnection, job_id: str, run: Run) -> str:
    query = select(job_logs.c.output).where(job_logs.c.job_id == job_id, job_logs.c.attempt == run.attempt)
    output: bytes = await connection.scalar(query) or b""
    return output.decode(errors="ignore")  # the cut may have split a character
