// SPDX-License-Identifier: GPL-2.0-only
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** For each line of input, gives a pool of four threads a job in each 4 ms, and prints a line. */
public class Orders {
	static volatile Object kept;

	static void job() {
		var lines = new TreeMap<Integer, String>();

		for (int i = 0; i < 1500; i++)
			lines.put(i * 7919 % 1500, "item " + i);
		kept = lines;
	}

	public static void main(String[] arguments) throws Exception {
		var pool = Executors.newFixedThreadPool(4);

		while (System.in.read() >= 0) {
			for (int i = 0; i < 250; i++) {
				pool.execute(Orders::job);
				LockSupport.parkNanos(4_000_000);
			}
			System.out.println();
		}
		pool.shutdown();
	}
}
