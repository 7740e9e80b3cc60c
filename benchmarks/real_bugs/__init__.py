"""Real, fixed bugs of real queues. Each must fail on its buggy release and pass on its fix.

Every folder here that has a `bugs.yaml` is a system. `dramatiq/` is the smallest example.

    bugs.yaml    How a release installs, and the bugs. `manifest.py` has the keys.
    target.yaml  For the local runtime. It has the params `release` and `installs`, and finds its
                 program in `${params.installs}/${params.release}/bin`: `python`, or Go's `main`.
    NAME.yaml    One plain experiment for each bug: no `assert`, rule, waiver or `expect`.
    *.py, *.go   The system's small programs. Python ones are modules of this package, which the
                 release's interpreter runs with `-m` from the repository's root. So they import
                 only the release, the standard library and `shared/`.

`manifest.systems()` loads the manifests, `releases.install` installs a release into `.releases/`,
`servers.environment` puts Redis and PostgreSQL on the PATH, `trial.run` runs one bug on one
release, and `table.measure` is the benchmark:

    BUGS=rq,saq-127 AT_ONCE=1 make bench ONLY=real-bugs
"""
