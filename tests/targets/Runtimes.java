/** Runtimes THREADS [STEPS]: the threads share the steps, and each step holds one monitor. */
public class Runtimes {
    static long total = 1;

    static synchronized void post() {
        for (int i = 0; i < 100000; i++) { total ^= total << 13; total ^= total >>> 7; total ^= total << 17; }
    }

    public static void main(String[] arguments) throws Exception {
        Thread[] threads = new Thread[Integer.parseInt(arguments[0])];
        int steps = (arguments.length > 1 ? Integer.parseInt(arguments[1]) : 2000) / threads.length;
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> { for (int step = 0; step < steps; step++) post(); });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println("pid=" + ProcessHandle.current().pid());
    }
}
