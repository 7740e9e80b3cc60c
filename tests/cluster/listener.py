"""What a runtime tells its listener, kept for a test to look at."""


class Heard:
    def __init__(self):
        self.heard = []

    def started(self, node):
        self.heard.append((node, "started"))

    def exited(self, node, status):
        self.heard.append((node, status))

    def logged(self, node, lines):
        self.heard.extend((node, line) for line in lines)

    def service_exited(self, exit):
        self.heard.append((exit.name, exit.status))

    def service_started(self, name):
        self.heard.append((name, "started"))

    def service_logged(self, name, text):
        self.heard.append((name, text))

    def doubted(self, why):
        self.heard.append(("doubt", why))

    def abort(self, why):
        self.heard.append(("runtime", why))
