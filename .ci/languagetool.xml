<!-- A real LanguageTool server for the tests: Maven gathers its jars from this list. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>reheard</groupId>
  <artifactId>test-tools</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.languagetool</groupId>
      <artifactId>languagetool-server</artifactId>
      <version>6.8</version>
    </dependency>
  </dependencies>
</project>
