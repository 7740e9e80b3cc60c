# The gateway's end of tunnel.py. Perl, since every Debian image has it.
use strict;
use IO::Select;
use IO::Socket::INET;
use Socket qw(IPPROTO_TCP TCP_NODELAY);

$SIG{PIPE} = "IGNORE";
$| = 1;
my $HEADER = 9;
my ($input, %socket, %id_of, %unsent, %closing) = ("");

sub tell_harness { my ($kind, $id, $data) = @_; print pack("aNN", $kind, $id, length $data), $data }

sub hang_up {
    my ($id) = @_;
    delete $id_of{delete $socket{$id} // ""};
    delete $unsent{$id};
    delete $closing{$id};
    tell_harness("C", $id, "");
}

sub obey {
    my ($kind, $id, $data) = @_;
    if ($kind eq "O") {
        my $socket = IO::Socket::INET->new("127.0.0.1:$data") or return hang_up($id);
        $socket->blocking(0);
        $socket->setsockopt(IPPROTO_TCP, TCP_NODELAY, 1);
        ($socket{$id}, $id_of{$socket}) = ($socket, $id);
    }
    elsif (!$socket{$id})       { }
    elsif ($kind eq "D")        { $unsent{$id} .= $data }
    elsif (exists $unsent{$id}) { $closing{$id} = 1 }
    else                        { hang_up($id) }
}

sub read_harness {
    sysread STDIN, $input, 1 << 16, length $input or exit;
    while (length $input >= $HEADER) {
        my ($kind, $id, $size) = unpack "aNN", $input;
        last if length $input < $HEADER + $size;
        obey($kind, $id, substr(substr($input, 0, $HEADER + $size, ""), $HEADER));
    }
}

while (1) {
    my ($readable, $writable) = IO::Select->select(
        IO::Select->new(\*STDIN, values %socket), IO::Select->new(map $socket{$_}, keys %unsent));
    for my $socket (@$writable) {
        my $id = $id_of{$socket};
        # If the peer has stopped reading, its answer may still be there to pass on.
        substr $unsent{$id}, 0, syswrite($socket, $unsent{$id}) // length $unsent{$id}, "";
        next if length $unsent{$id};
        delete $unsent{$id};
        hang_up($id) if $closing{$id};
    }
    for my $socket (@$readable) {
        if ($socket == \*STDIN) { read_harness(); next }
        my $id = $id_of{$socket} // next;
        if (sysread $socket, my $data, 1 << 16) { tell_harness("D", $id, $data) } else { hang_up($id) }
    }
}
