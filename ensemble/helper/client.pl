# Passes a hook's event to the session's helper. `wire.py` describes the exchange.
#
# The installed command loads this file and then execs @ARGV, the plain hook. So wherever this
# returns, the call is served without the helper. It is Perl because Python takes longer to start
# than a whole call may, and it uses no module for the same reason.

my ($GREETING, $GREETING_SECONDS, $CALL_SECONDS, $EVENT_BYTES_MAX) = ("ensemble 1", 0.1, 4, 1 << 21);

binmode $_ for STDIN, STDOUT, STDERR;
my $event = do { local $/; <STDIN> } // "";
my ($session) = $event =~ /"session_id"\s*:\s*"([\w-]{1,64})"/a;
my $folder = "/tmp/ensemble-$>";
my ($path, $helper, $code, $shown, $is_done) = "$folder/$session";

sub receive {
    read($helper, my $size, 4) == 4 or die;
    $size = unpack "N", $size;
    read($helper, my $frame, $size) == $size or die;
    return $frame;
}

sub send_all {
    my ($stream, $data) = @_;
    substr($data, 0, syswrite($stream, $data) // die, "") while length $data;
}

sub ask_helper {
    my ($mode, $owner) = (lstat $folder)[2, 4];
    return if $mode != 040700 or $owner != $> or length $event > $EVENT_BYTES_MAX;
    my $family = $^O eq "linux" ? pack("S", 1) : pack("C C", 106, 1);
    socket($helper, 1, 1, 0) and binmode $helper or return;
    connect($helper, pack "a2 a104", $family, $path) or return;
    vec(my $readable = "", fileno $helper, 1) = 1;
    # It is suspended or busy, so spare the next calls this wait. It puts its socket back itself.
    select($readable, undef, undef, $GREETING_SECONDS) > 0 or return unlink $path;
    receive() eq $GREETING or return;
    my $environ = join "\0", map {"$_=$ENV{$_}"} keys %ENV;
    send_all($helper, pack "(N/a*)3", join("\0", @ARGV), $environ, $event);
    while (length(my $answer = receive())) {
        my ($status, $mail, $out, $err) = unpack "C (N/a*)3", $answer;
        send_all(STDOUT, $out);
        send_all(STDERR, $err);
        ($code, $shown) = ($status, $mail);
        send_all($helper, pack "N", 0);
    }
    $is_done = 1;
}

if (defined $session) {
    local $SIG{PIPE} = "IGNORE";
    local $SIG{ALRM} = sub { unlink $path; die };
    alarm $CALL_SECONDS;
    eval { ask_helper() };
    alarm 0;
    close $helper if $helper;
}
exit $code if $is_done or (defined $code and not length $shown);

# The plain hook reads the event from a child of this process, and keeps the runtime as its parent.
defined(my $writer = open STDIN, "-|") or die;
unless ($writer) {
    eval { send_all(STDOUT, $event) };
    exit;
}
if (defined $code) {
    # The helper was cut off after its answer, perhaps before it marked the mail in it as read.
    system @ARGV, "--shown=$shown";
    exit $code;
}
push @ARGV, "--socket=$path" if defined $session;
