// Reaches the few private fields of Flink that have no setter or option.
package tidemark.flink;

import java.lang.reflect.Field;

final class Internals {
  private Internals() {}

  static Object get(Object owner, String name) {
    try {
      return field(owner, name).get(owner);
    } catch (ReflectiveOperationException missing) {
      throw unknownRelease(missing);
    }
  }

  static void set(Object owner, String name, Object value) {
    try {
      field(owner, name).set(owner, value);
    } catch (ReflectiveOperationException missing) {
      throw unknownRelease(missing);
    }
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  private static Unsupported unknownRelease(Exception missing) {
    return new Unsupported("the adapter does not know this release of Flink: " + missing);
  }
}
