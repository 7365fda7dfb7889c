import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/** Runtimes CASE THREADS [STEPS]: the threads share the steps. tests/planted.txt has the answers. */
public class Runtimes {
    record Link(Link next) {}

    static final ReentrantLock lock = new ReentrantLock();
    static final AtomicInteger steps = new AtomicInteger();
    static final ThreadLocal<Link> young = new ThreadLocal<>();
    static Link old;

    static void compute() {
        long x = steps.get() | 1;
        for (int i = 0; i < 20000; i++) { x ^= x << 13; x ^= x >>> 7; x ^= x << 17; }
        if (x == 0) throw new AssertionError();
    }

    static synchronized void post() {
        compute();
    }

    static void book() {
        lock.lock();
        try { compute(); } finally { lock.unlock(); }
    }

    static Link lengthen(Link list, int links) {
        for (int i = 0; i < links; i++) list = new Link(list);
        return list;
    }

    /** Each pause must copy a long list, which only one thread can follow. */
    static void litter() {
        compute();
        young.set(lengthen(steps.get() % 400 < 2 ? null : young.get(), 2000));
    }

    /** With -XX:+UseZGC, the collector marks beside the workers. */
    static void keepCollectorBusy() {
        old = lengthen(null, 300000);
        Thread thread = new Thread(() -> { while (true) { System.gc(); nap(); } });
        thread.setDaemon(true);
        thread.start();
    }

    static void nap() {
        java.util.concurrent.locks.LockSupport.parkNanos(20000000);
    }

    public static void main(String[] arguments) throws Exception {
        Runnable step = switch (arguments[0]) {
            case "monitor" -> Runtimes::post;
            case "lock" -> Runtimes::book;
            case "collector" -> Runtimes::litter;
            default -> Runtimes::compute;
        };
        if (arguments[0].equals("busy-collector")) keepCollectorBusy();
        steps.set(arguments.length > 2 ? Integer.parseInt(arguments[2]) : 12000);
        Thread[] threads = new Thread[Integer.parseInt(arguments[1])];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> { while (steps.decrementAndGet() > 0) step.run(); });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println("pid=" + ProcessHandle.current().pid());
    }
}
