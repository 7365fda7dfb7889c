/**
 * Threads check entries and post them to a ledger, which signs each while it holds its monitor.
 * Usage: java Ledger THREADS
 */
public class Ledger {
    static final int ENTRIES = 1200;

    private long signature = 1;

    static long digest(long value, int rounds) {
        for (int round = 0; round < rounds; round++)
            value = (value ^ value >>> 29) * 0x9e3779b97f4a7c15L + round;
        return value;
    }

    synchronized void post(long checksum) {
        signature = digest(signature + checksum, 100_000);
    }

    public static void main(String[] arguments) throws InterruptedException {
        Ledger ledger = new Ledger();
        Thread[] clerks = new Thread[Integer.parseInt(arguments[0])];
        for (int i = 0; i < clerks.length; i++) {
            clerks[i] = new Thread(() -> {
                for (int entry = 0; entry < ENTRIES / clerks.length; entry++)
                    ledger.post(digest(entry, 10_000));
            });
            clerks[i].start();
        }
        for (Thread clerk : clerks)
            clerk.join();
    }
}
