// SPDX-License-Identifier: GPL-2.0-only
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fills the heap and prints its thread's id. On a line of input, collects and prints the ms. */
public class Pause {
	static Object[] kept = new Object[200_000];

	static long collectingMs() {
		return ManagementFactory.getGarbageCollectorMXBeans().stream()
			.mapToLong(collector -> collector.getCollectionTime()).sum();
	}

	public static void main(String[] arguments) throws Exception {
		for (int i = 0; i < kept.length; i++)
			kept[i] = new int[4];
		System.gc();
		long before = collectingMs();

		System.out.println(Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName());
		System.in.read();
		System.gc();
		System.out.println(collectingMs() - before);
		System.in.read();
	}
}
