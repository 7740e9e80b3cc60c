import java.nio.channels.Selector;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Waits for 20 seconds in three ways, and prints what passed on the wall clock. */
public class Waits {
    static void timed(String name, Callable<Object> wait) throws Exception {
        long began = System.currentTimeMillis();
        wait.call();
        System.out.println(name + " " + (System.currentTimeMillis() - began) / 1e3);
    }

    public static void main(String[] arguments) throws Exception {
        timed("sleep", () -> { Thread.sleep(20_000); return null; });
        timed("queue", () -> new LinkedBlockingQueue<>().poll(20, TimeUnit.SECONDS));
        timed("selector", () -> Selector.open().select(20_000));
    }
}
