<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evertest</groupId>
    <artifactId>evertest-java</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>evertest-verifier</artifactId>
  <description>The guarded child JVM in which the analyzer replays calls and proves tests.</description>

  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <!-- The tests hold their example programs in text blocks. -->
    <maven.compiler.testRelease>17</maven.compiler.testRelease>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.evertest</groupId>
      <artifactId>evertest-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- JUnitBridge runs against the launcher on the project's class path, so none is shipped. -->
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <version>${junit.platform.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- The same holds for TestNgBridge, which is compiled against the oldest version that it runs on. -->
    <dependency>
      <groupId>org.testng</groupId>
      <artifactId>testng</artifactId>
      <version>6.14.3</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <transformers>
            <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
              <manifestEntries>
                <Main-Class>dev.evertest.verifier.Verifier</Main-Class>
                <Launcher-Agent-Class>dev.evertest.verifier.Verifier</Launcher-Agent-Class>
                <Premain-Class>dev.evertest.verifier.Verifier</Premain-Class>
                <Can-Retransform-Classes>true</Can-Retransform-Classes>
              </manifestEntries>
            </transformer>
          </transformers>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
