import os
from pathlib import Path
from typing import Any

from cuecard.client.connection import Connection, StrPath, segment
from cuecard.edge import lifecycle
from cuecard.edge.endpoint import explicit
from cuecard.edge.lock import try_lock
from cuecard.errors import InvalidError, RefusedError, UnavailableError
from cuecard.schema.manager import Backup, Diagnosis, ManagerStatus, Setting, SettingList

_STATUS_TIMEOUT_S = 5
_RESTORE_TRIES = 5


class ServiceCalls(Connection):
    def manager_start(self) -> ManagerStatus:
        return self._call(ManagerStatus, "GET", "/v1/manager")

    def manager_status(self) -> ManagerStatus:
        """Starts nothing."""
        try:
            named = explicit(self.home)
        except ValueError as error:
            raise InvalidError(str(error)) from None
        endpoint = named or lifecycle.running(self.home)
        if endpoint is None:
            return ManagerStatus(running=False, home=self.home.root)
        try:
            reply = self._send(endpoint, "GET", "/v1/manager", timeout=_STATUS_TIMEOUT_S)
        except UnavailableError:
            return ManagerStatus(
                running=not named,
                pid=endpoint.pid or None,
                version=endpoint.version or None,
                socket=endpoint.socket or None,
                home=self.home.root,
            )
        return ManagerStatus.model_validate_json(reply)

    def manager_stop(self) -> ManagerStatus:
        try:
            lifecycle.stop(self.home, grace_s=_STATUS_TIMEOUT_S)
        except lifecycle.NoManagerError as error:
            raise UnavailableError(str(error)) from None
        return ManagerStatus(running=False, home=self.home.root)

    def diagnose(self) -> Diagnosis:
        return self._call(Diagnosis, "GET", "/v1/diagnosis")

    def config_get(self, key: str) -> Setting:
        return self._call(Setting, "GET", f"/v1/settings/{segment(key)}")

    def config_set(self, key: str, value: Any, *, project: bool = False) -> Setting:
        body = {"value": value, "project": project}
        return self._call(Setting, "PUT", f"/v1/settings/{segment(key)}", body)

    def config_list(self) -> SettingList:
        return self._call(SettingList, "GET", "/v1/settings")

    def backup(self, path: StrPath | None = None) -> Backup:
        target = os.path.join(self.cwd, path) if path else None
        return self._call(Backup, "POST", "/v1/backups", path=target)

    def restore(self, path: StrPath) -> Backup:
        """Needs no manager, since a damaged or newer store may be why none starts."""
        from cuecard.storage.restore import check_backup, restore_store

        if self._as_agent:
            raise RefusedError("Only the user may restore a backup. Ask them to do it.")
        source = Path(self.cwd, path)
        cards = check_backup(source)
        self.home.create()
        # A hook may start a new manager between the stop and the lock.
        for _ in range(_RESTORE_TRIES):
            self.manager_stop()
            if (lock := try_lock(self.home.lock)) is not None:
                try:
                    os.ftruncate(lock, 0)
                    restore_store(self.home, source)
                finally:
                    os.close(lock)
                return Backup(path=str(source), cards=cards)
        raise UnavailableError("Hooks keep starting the manager. Close your agents and try again.")
