from cuecard.client.connection import Connection
from cuecard.schema.projects import Project, ProjectList


class ProjectCalls(Connection):
    def project_show(self) -> Project:
        return self._call(Project, "GET", "/v1/project")

    def project_list(self) -> ProjectList:
        return self._call(ProjectList, "GET", "/v1/projects")

    def project_link(self, target: str | None) -> Project:
        """With None, this checkout leaves its project for a new, empty one."""
        return self._call(Project, "POST", "/v1/project/link", {"target": target})

    def project_forget(self) -> Project:
        return self._call(Project, "DELETE", "/v1/project")

    def pause(self, *, all: bool = False) -> Project:
        return self._call(Project, "POST", "/v1/project/pause", {"paused": True, "all": all})

    def resume(self, *, all: bool = False) -> Project:
        return self._call(Project, "POST", "/v1/project/pause", {"paused": False, "all": all})
