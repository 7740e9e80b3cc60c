"""Starts one node: python -m minisched controller|scheduler ..."""

import argparse
import os
from pathlib import Path

from minisched import bugs, diagnostics, process
from minisched.controller.node import Controller
from minisched.net.listener import Address
from minisched.scheduler.node import Scheduler


def address(text: str) -> Address:
    host, _, port = text.rpartition(":")
    return host or "127.0.0.1", int(port)


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="minisched", epilog="BUGS=a,b switches on defects.")
    roles = parser.add_subparsers(dest="role", required=True)
    controller, scheduler = roles.add_parser("controller"), roles.add_parser("scheduler")
    for role in (controller, scheduler):
        role.add_argument("--rpc", type=address, required=True, metavar="[HOST:]PORT")
        role.add_argument("--api", type=address, required=True, metavar="[HOST:]PORT")
        role.add_argument("--machine", default="scheduler", help="the scheduler machine's name")
    controller.add_argument("--state", type=Path, required=True, help="the shared folder")
    controller.add_argument("--scheduler", type=address, required=True, metavar="HOST:PORT")
    controller.add_argument("--first", action="store_true", help="lead a new cluster at once")
    scheduler.add_argument("--controllers", type=address, nargs="+", required=True)
    scheduler.add_argument("--slots", type=int, default=32, help="for each named scheduler")
    return parser


def main() -> None:
    parser = command_line()
    args = parser.parse_args()
    try:
        bugs.enable(os.environ.get("BUGS", "").split(","))
    except ValueError as error:
        parser.exit(2, f"minisched: BUGS: {error}\n")
    process.prepare()
    process.log.info("minisched starting with pid %d", os.getpid())
    node: Controller | Scheduler
    if args.role == "controller":
        node = Controller(args.state, args.machine, args.scheduler, first=args.first)
    else:
        node = Scheduler(args.machine, args.controllers, args.slots)
    process.every(diagnostics.USAGE_EVERY, diagnostics.log_usage)
    node.start(args.rpc, args.api)
    process.log.info("listening for nodes on port %d and clients on %d", args.rpc[1], args.api[1])
    process.log.info("%s started", args.role)
    process.run_until_signalled(node.stop)


if __name__ == "__main__":
    main()
