"""This module says which share of the search belongs to a shard."""

import zlib

import msgspec

Shard = tuple[int, int]


def is_ours(shard: Shard, *name: object) -> bool:
    """The answer is the same in every process, so that shards need not talk."""
    return shard[1] == 1 or zlib.crc32(msgspec.json.encode(name)) % shard[1] == shard[0] - 1
