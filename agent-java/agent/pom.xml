<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evertest</groupId>
    <artifactId>evertest-java</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>evertest-agent</artifactId>
  <description>Decides what to capture, redacts it and sends it. Runs in the launcher's isolated class loader.</description>

  <dependencies>
    <dependency>
      <groupId>dev.evertest</groupId>
      <artifactId>evertest-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-okhttp</artifactId>
      <version>${grpc.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <relocations combine.children="append">
            <!-- CompilerDirectives names the agent's code by its package, and the application may use these too. -->
            <relocation>
              <pattern>org.objectweb.asm.</pattern>
              <shadedPattern>dev.evertest.shaded.asm.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>com.squareup.wire.</pattern>
              <shadedPattern>dev.evertest.shaded.wire.</shadedPattern>
            </relocation>
            <!-- gRPC and Guava must not start java.util.logging before the application has, and a JVM may lack it. -->
            <relocation>
              <pattern>java.util.logging.Logger</pattern>
              <shadedPattern>dev.evertest.agent.send.SilentLogger</shadedPattern>
            </relocation>
            <relocation>
              <pattern>java.util.logging.Level</pattern>
              <shadedPattern>dev.evertest.agent.send.SilentLevel</shadedPattern>
            </relocation>
            <relocation>
              <pattern>java.util.logging.LogRecord</pattern>
              <shadedPattern>dev.evertest.agent.send.SilentRecord</shadedPattern>
            </relocation>
          </relocations>
          <filters combine.children="append">
            <filter>
              <artifact>com.squareup.okio:*</artifact>
              <excludes>
                <exclude>okio/SegmentPool.class</exclude>
              </excludes>
            </filter>
            <filter>
              <artifact>io.grpc:grpc-okhttp</artifact>
              <excludes>
                <exclude>io/grpc/okhttp/internal/Platform.class</exclude>
              </excludes>
            </filter>
          </filters>
          <transformers>
            <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
          </transformers>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
